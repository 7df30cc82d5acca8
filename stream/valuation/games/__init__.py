"""Cooperative games that users define."""
