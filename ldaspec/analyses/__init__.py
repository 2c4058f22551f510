"""From a spec and its data to named results."""
