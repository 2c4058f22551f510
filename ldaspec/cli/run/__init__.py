"""`ldaspec run` and `ldaspec check`: from the specs that are named to what is printed about each."""
