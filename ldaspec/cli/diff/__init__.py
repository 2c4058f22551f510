"""`ldaspec diff`: what changed between two runs."""
