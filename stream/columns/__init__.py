"""Matches, participants and strings, held as arrays."""
