"""The HTML report, with what only a screen has use for."""
