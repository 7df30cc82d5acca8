"""How a two-sided match ended, and whether it has."""
