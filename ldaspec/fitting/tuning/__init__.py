"""Choosing what a spec leaves open, by a cross-validation inside each fit."""
