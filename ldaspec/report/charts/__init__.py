"""Charts of the sampled rows, which several topics use."""
