"""The .lda language: text to a checked Spec. Nothing here imports NumPy."""
