"""Markup, numbers and phrases, for all of the report's wording."""
