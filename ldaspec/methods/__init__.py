"""A file for each method: its options, abilities, fit and wording. None imports NumPy until it is fitted."""
