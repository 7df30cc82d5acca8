"""Leagues and tournaments, played out many times."""
