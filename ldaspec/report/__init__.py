"""Results to reports and files."""
