"""Bradley–Terry, which fits all results at once, and what an arena asks of it."""
