"""Strengths tracked by Kalman filters."""
