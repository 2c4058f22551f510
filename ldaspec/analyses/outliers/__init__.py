"""The rows that lie far from their centre, and what they change."""
