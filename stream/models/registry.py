"""Every streamed model, in the order in which tables and events list them."""

from typing import Any

from stream.models.attack_defence import ATTACK_DEFENCE
from stream.models.contract import Model
from stream.models.elo import ELO
from stream.models.kalman import KALMAN
from stream.models.ordinal import ORDINAL
from stream.models.poisson import POISSON

MODELS: dict[str, Model[Any]] = {
    model.name: model for model in (ELO, POISSON, ATTACK_DEFENCE, ORDINAL, KALMAN)
}
DEFAULT_MODELS = ("elo", "poisson")

DEFAULTS_VERSION = 1
"""Raised when a default, a preset or a model's equations change, as users' ratings then do."""
