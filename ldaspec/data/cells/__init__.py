"""Cells, and their readings as numbers and as labels."""
