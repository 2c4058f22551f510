"""Word, made from the rendered page so that it has the same wording, with real styles, fields and editable tables."""
