"""Passes over the data: reducers and the executors that run them."""
