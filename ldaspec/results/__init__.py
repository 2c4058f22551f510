"""What a run finds: the catalogue of names, the notices, and the set that holds them."""
