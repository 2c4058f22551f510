"""How any statement is read and written, whatever its keyword."""
