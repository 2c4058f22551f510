"""Components that stand in for many predictors."""
