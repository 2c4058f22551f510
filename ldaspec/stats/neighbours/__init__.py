"""Which rows are copies of each other, and which lie nearest."""
