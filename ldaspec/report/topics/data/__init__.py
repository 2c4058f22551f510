"""Topics about the data: its rows, groups and predictors, and the checks on them."""
