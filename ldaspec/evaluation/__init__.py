"""How a rule does on cases that it wasn't fitted to."""
