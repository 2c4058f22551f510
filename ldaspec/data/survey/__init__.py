"""The one pass that parses, checks, counts and caches a source."""
