"""What one cell says: a count, a score, a date."""
