"""Elo, for pairs and for sides."""
