"""The rules' own results, and how well they classify."""
