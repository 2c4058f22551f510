"""A file for each family of statements: their signatures, defaults, reading and spelling."""
