"""A linear rule as formulas, which `arithmetic` builds once, and `sql` and `workbook` print."""
