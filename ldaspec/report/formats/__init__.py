"""A writer for each kind of file."""
