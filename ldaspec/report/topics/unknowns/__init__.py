"""Topics about cases whose group is not known."""
