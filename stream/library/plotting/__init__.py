"""Plots, saved to files."""
