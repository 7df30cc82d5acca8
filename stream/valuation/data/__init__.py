"""The worth of match data to a model."""
