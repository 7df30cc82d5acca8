"""The built-in models, and users' own."""

import re
from functools import cache
from importlib import metadata
from typing import Any

from stream.errors import RatingsError, UnknownNameError
from stream.models.bayesian.skill import SKILL
from stream.models.bayesian.weng_lin import WENG_LIN
from stream.models.bradley_terry import BRADLEY_TERRY
from stream.models.contract import Model, ModelSettings
from stream.models.elo.glicko2 import GLICKO2
from stream.models.elo.model import ELO
from stream.models.gradient.attack_defence import ATTACK_DEFENCE
from stream.models.gradient.ordinal import ORDINAL
from stream.models.gradient.poisson import POISSON
from stream.models.kalman.model import KALMAN

MODELS: dict[str, Model[Any]] = {
    model.name: model
    for model in (SKILL, ELO, POISSON, ATTACK_DEFENCE, ORDINAL, KALMAN, GLICKO2, WENG_LIN)
}
"""The built-in ones, in the order in which tables and events list them."""
DEFAULT_MODELS = ("elo", "poisson", "kalman")

DEFAULTS_VERSION = 2
"""Raised when a default, a preset or a model's equations change, as users' ratings then do."""

ENTRY_POINTS = "rating_stream.models"

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,39}")
# Rows and columns that stand beside models' names in tables.
_RESERVED = (BRADLEY_TERRY, "base-rates", "blend", "bookmakers", "played", "rank", "team")
_registered: dict[str, Model[Any]] = {}


class MissingModelError(RatingsError):
    """A pool's settings name a user's model that this process cannot run."""


class Missing(ModelSettings, frozen=True, kw_only=True):
    """Stands for the settings of such a model."""

    values: dict[str, Any]
    reason: str


def register(model: Model[Any]) -> Model[Any]:
    """Make a user's own model available in this process, in place of any of that name."""
    if not isinstance(model, Model):
        raise RatingsError(f"A stream.Model can be registered, but not {model!r:.80}.")
    check_name(model.name)
    if model.name in MODELS:
        raise RatingsError(f'"{model.name}" is a built-in model. Give yours another name.')
    _registered[model.name] = model
    return model


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name) or name in _RESERVED:
        raise RatingsError(
            f'A model cannot be called "{name[:80]}". A name has up to 40 letters, digits, - and '
            f"_, starts with a letter, and is not one of: {', '.join(_RESERVED)}."
        )


def find_model(name: str) -> Model[Any]:
    if model := MODELS.get(name) or _registered.get(name):
        return model
    if name == BRADLEY_TERRY:
        raise RatingsError(f"{name} fits all results at once, and runs only under its own name.")
    if name not in _installed():
        raise UnknownNameError("model", name, [*MODELS, BRADLEY_TERRY, *_registered, *_installed()])
    entry = _installed()[name]
    try:
        model = entry.load()
    except Exception as error:
        raise RatingsError(
            f'Loading model "{name}" from {entry.value} failed: {error!r}'
        ) from error
    if getattr(model, "name", None) != name:
        raise RatingsError(f'The entry point {entry.value} is not a stream.Model called "{name}".')
    return register(model)


def model_of(settings: ModelSettings) -> Model[Any]:
    """The model that some checked settings are for."""
    if isinstance(settings, Missing):
        raise MissingModelError(settings.reason)
    model = find_model(settings.model)
    return model.form_for(settings) or model


@cache
def _installed() -> dict[str, metadata.EntryPoint]:
    return {entry.name: entry for entry in metadata.entry_points(group=ENTRY_POINTS)}
