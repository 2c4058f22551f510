"""The report's figures. `catalogue.figures_for` lists them; each is laid out as a `Drawing`, then written out."""
