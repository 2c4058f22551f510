"""Files and tables to batches of rows."""
