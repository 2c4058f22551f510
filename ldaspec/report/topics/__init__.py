"""A module for each topic of the report, with its sentences, tables, figures and Methods text."""
