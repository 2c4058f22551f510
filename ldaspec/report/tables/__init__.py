"""The report's tables: results chosen, formatted and fitted to the page, the same for every format."""
