"""The fitting pipeline, its validation and the saved rule."""
