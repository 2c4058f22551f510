"""The built-in report templates, installed as `ldaspec.templates`."""
