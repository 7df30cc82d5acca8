"""The models' state over a store, and how it is taken back."""

from stream.ledger.ratings.every_model import Ratings

__all__ = ["Ratings"]
