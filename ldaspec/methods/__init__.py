"""Classification methods, one file for each family."""
