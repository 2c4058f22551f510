"""Topics about how the groups differ."""
