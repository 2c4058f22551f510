"""Topics that draw on all the others: page 1, the Methods section and the spec's own plots."""
