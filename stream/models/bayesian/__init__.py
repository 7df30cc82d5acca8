"""Bayesian models of players who perform in sides."""
