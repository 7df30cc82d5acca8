"""Event bytes to columns, and columns to JSON."""
