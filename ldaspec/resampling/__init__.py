"""Draws from the rows, and the one loop in which many of them share a pass."""
