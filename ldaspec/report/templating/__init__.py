"""Finding a template, and running it in its sandbox."""
