"""The plan's stages, and the loop that runs them."""
