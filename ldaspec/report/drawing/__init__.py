"""The plotting toolkit: a figure is laid out as shapes, and then written as SVG or PNG."""
