"""Results with a row for each case: new cases, labelled files and the export."""
