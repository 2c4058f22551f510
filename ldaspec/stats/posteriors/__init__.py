"""How far held-out cases bear out their posteriors."""
