"""One file for each namespace of results."""
