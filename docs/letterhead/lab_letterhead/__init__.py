"""An ldaspec template. The package only carries its files, and is never imported."""
