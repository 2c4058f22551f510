"""Topics about the rules that were fitted."""
