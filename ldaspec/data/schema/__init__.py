"""A spec checked against a table's header: which column plays which role."""
