"""What a streamed model is, and how compiled code reaches its step function."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Generic, Literal, Protocol, TypeVar, get_args, get_origin

import msgspec
import numba
import numpy as np
from numba.extending import overload

from stream.accel.compiled import OPTIONS, Array, Record, inline
from stream.accel.fingerprints import fingerprint
from stream.columns.matches import AWAY, HOME

Settings = TypeVar("Settings", bound=msgspec.Struct)
Step = Callable[[Record, Record, Record, Record, Record, Record, Record], None]
Field = str | tuple[str, tuple[str, ...]]
"""A number, or a named group of numbers."""

PROBABILITIES = ("p_home", "p_draw", "p_away")
MOVEMENTS = ("home_before", "away_before", "home_after", "away_after")
RECENT_MATCHES = 500
SMALLEST_PROBABILITY = 1e-15

_STEPS: dict[Any, Step] = {}


class Names(Protocol):
    """What the team and label numbers in some matches stand for."""

    @property
    def teams(self) -> Sequence[str]: ...
    @property
    def labels(self) -> Sequence[str]: ...


class ModelSettings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Each field is annotated with its bounds and its meaning."""


@dataclass(eq=False)
class Model(Generic[Settings]):
    """A model's state and its one step.

    `step(settings, pool, home, away, match, terms, forecast)` writes its forecast, then learns
    from the match unless it is UNPLAYED, changing the pool and the two teams in place. With
    `forecast` None it does only what the ratings need.
    """

    name: str
    settings: type[Settings]
    step: Step
    team_fields: tuple[Field, ...]
    """Beside `rating`. A field called `uncertainty` is published with the rating."""
    pool_fields: tuple[Field, ...]
    forecast_fields: tuple[str, ...]
    """Beside the three probabilities. Those that end in `_after` need the result."""
    start_pool: Callable[[Settings], dict[str, float | tuple[float, ...]]]
    start_teams: Callable[[Settings, Sequence[str]], dict[str, float | Array]]
    """The fields that do not start at zero."""
    term_fields: tuple[str, ...] = ()
    look_up_terms: Callable[[Settings, Array, Names], dict[str, float | Array]] | None = None
    """Numbers for each match that come from settings keyed by name, which a step cannot read."""
    tuned: dict[str, float] = field(default_factory=dict)
    """The settings that `fit` tunes, each with the size of a notable change from zero."""
    loss: Callable[[Record, Record, Record, Record, Record, Record], float] | None = None
    """Optional: the loss of a played match, changing nothing. Valuation runs a model that has one
    on many states at once, so it and the step must use `branches.where` to choose by state."""

    team: np.dtype[Any] = field(init=False)
    pool: np.dtype[Any] = field(init=False)
    trace: np.dtype[Any] = field(init=False)

    def __post_init__(self) -> None:
        self.team = _floats("rating", *self.team_fields)
        self.pool = _floats("forecasts_made", "recent_loss", *self.pool_fields)
        self.trace = _floats(*MOVEMENTS, "recent_loss", *self.forecast_fields, *PROBABILITIES)
        self._terms = _floats(*(self.term_fields or ("unused",)))
        self._choices: dict[str, tuple[str, ...]] = {}
        # The type of the packed settings picks the step, and names the kernels compiled for it.
        scalars: list[tuple[str, Any]] = [(f"is_{fingerprint(self.step, self.loss)}", bool)]
        for setting in msgspec.structs.fields(self.settings):
            kind = setting.type
            kind = get_args(kind)[0] if get_origin(kind) is Annotated else kind
            if get_origin(kind) is Literal:
                self._choices[setting.name] = get_args(kind)
                scalars.append((setting.name, int))
            elif kind in (float, int, bool):
                scalars.append((setting.name, kind))
        self._packed = np.dtype(scalars, align=True)
        _STEPS[numba.from_dtype(self._packed)] = self.step

    def pack(self, settings: Settings) -> Array:
        """The scalar settings as an array of one record; a choice becomes its index."""
        values = [
            self._choices[name].index(getattr(settings, name))
            if name in self._choices
            else getattr(settings, name)
            for name in (self._packed.names or ())[1:]
        ]
        return np.array([(True, *values)], self._packed)

    def new_pools(self, settings: Settings, count: int = 1) -> Array:
        return _filled(self.pool, count, self.start_pool(settings))

    def new_teams(self, settings: Settings, names: Sequence[str]) -> Array:
        return _filled(self.team, len(names), self.start_teams(settings, names))

    def terms(self, settings: Settings, matches: Array, names: Names) -> Array:
        """One record for each match, or a single one that holds for all."""
        found = self.look_up_terms(settings, matches, names) if self.look_up_terms else {}
        varies = any(isinstance(value, np.ndarray) for value in found.values())
        return _filled(self._terms, len(matches) if varies else 1, found)


def _floats(*fields: Field) -> np.dtype[Any]:
    kinds = [(f, "f8") if isinstance(f, str) else (f[0], _floats(*f[1])) for f in fields]
    return np.dtype(kinds, align=True)


def _filled(dtype: np.dtype[Any], count: int, values: dict[str, Any]) -> Array:
    records = np.zeros(count, dtype)
    for name, value in values.items():
        records[name] = value
    return records


def step(
    settings: Record,
    pool: Record,
    home: Record,
    away: Record,
    match: Record,
    terms: Record,
    forecast: Record,
) -> None:
    """In compiled code, the step of whichever model the settings were packed by."""
    raise TypeError("step() can only be called from compiled code")


def _choose_step(settings, pool, home, away, match, terms, forecast):  # type: ignore[no-untyped-def]
    chosen = _STEPS[settings]
    return lambda settings, pool, home, away, match, terms, forecast: chosen(
        settings, pool, home, away, match, terms, forecast
    )


overload(step, jit_options={"forceinline": True, **OPTIONS})(_choose_step)


@inline
def nth(records: Array, index: int) -> Record:
    """The record at `index`, where a single record stands for every index."""
    return records[index if len(records) > 1 else 0]


@inline
def log_loss(forecast: Record, outcome: int) -> float:
    given = (
        forecast.p_home
        if outcome == HOME
        else (forecast.p_away if outcome == AWAY else forecast.p_draw)
    )
    return -math.log(max(given, SMALLEST_PROBABILITY))


@inline
def traced_step(
    settings: Record,
    pool: Record,
    home: Record,
    away: Record,
    match: Record,
    terms: Record,
    trace: Record,
) -> None:
    """Step through a played match, noting what moved and scoring the forecast."""
    trace.home_before, trace.away_before = home.rating, away.rating
    trace.recent_loss = pool.recent_loss
    step(settings, pool, home, away, match, terms, trace)
    trace.home_after, trace.away_after = home.rating, away.rating
    pool.forecasts_made += 1
    surprise = log_loss(trace, match.outcome) - pool.recent_loss
    pool.recent_loss += surprise / min(pool.forecasts_made, RECENT_MATCHES)
