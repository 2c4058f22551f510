"""The grammars, installed as `ldaspec.grammars`."""
