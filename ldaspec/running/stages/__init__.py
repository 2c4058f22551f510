"""The stages of a run, by family. Each is listed beside the work that it does."""
