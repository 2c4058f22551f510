"""Topics about how well the rules classify."""
