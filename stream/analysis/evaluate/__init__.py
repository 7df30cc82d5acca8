"""Scoring and tuning a model's forecasts."""
