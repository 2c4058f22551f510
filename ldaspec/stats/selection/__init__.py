"""The choice of predictors by Wilks' lambda."""
