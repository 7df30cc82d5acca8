"""What a streamed model is: its settings, its state, its steps and what it can do."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from types import FunctionType
from typing import Annotated, Any, Generic, Literal, Protocol, TypeVar, get_args, get_origin

import msgspec
import numba
import numpy as np

from stream.accel.compiled import Array, Record, inline
from stream.accel.fingerprints import fingerprint
from stream.errors import RatingsError

Settings = TypeVar("Settings", bound="ModelSettings")
Step = Callable[[Record, Record, Record, Record, Record, Record, Record], None]
SidesStep = Callable[[Record, Record, Array, Array, Array, Record, Record, Record], None]
Loss = Callable[[Record, Record, Record, Record, Record, Record], float]
Evidence = Literal["outcomes", "scores", "shots"]
Field = str | tuple[str, tuple[str, ...]]
"""A number, or a named group of numbers."""

PROBABILITIES = ("p_home", "p_draw", "p_away")
MOVEMENTS = ("home_before", "away_before", "home_after", "away_after")
SMALLEST_PROBABILITY = 1e-15
SCORE_PARAMETERS = {
    "poisson": ("home_goals", "away_goals"),
    "dixon-coles": ("home_goals", "away_goals", "rho"),
}
"""The fields of a forecast that define each distribution of scores."""

MODEL_OF_TYPE: dict[Any, "Model[Any]"] = {}
"""By the compiler's type of a model's packed settings, which is how a kernel finds its step."""


class Names(Protocol):
    """What the team and label numbers in some matches stand for."""

    @property
    def teams(self) -> Sequence[str]: ...
    @property
    def labels(self) -> Sequence[str]: ...


class ModelSettings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A model adds its own fields, each with a default, and annotated with bounds and a meaning."""

    model: str = ""
    """The model's name. A pool may run it under another, as a variant."""
    trial: bool = False
    """It is rated and scored, but has no say in the pool's forecast."""


def own_fields(struct: type[ModelSettings]) -> list[msgspec.structs.FieldInfo]:
    shared = ModelSettings.__struct_fields__
    return [setting for setting in msgspec.structs.fields(struct) if setting.name not in shared]


@dataclass(eq=False, kw_only=True)
class Model(Generic[Settings]):
    """Everything that the rest of the program knows about a model. docs/own-models.md has more."""

    name: str
    settings: type[Settings]

    step: Step
    """`step(settings, pool, home, away, match, match_params, forecast)` writes its forecast, then
    learns from the match unless it is UNPLAYED, changing the pool and the two teams in place. With
    `forecast` None it does only what the ratings need."""
    sides_step: SidesStep | None = None
    """The same for sides of players: `sides_step(settings, pool, teams, players, sides, match,
    match_params, forecast)`. A model without one skips such matches."""
    loss: Loss | None = None
    """The loss of a played pair, changing nothing. Without one it comes from the forecast.
    Valuation runs a model that has one on many states at once, so it and the step must use
    `branches.where` to choose by state."""

    learns_from: tuple[Evidence, ...] = ("outcomes",)
    scores: Literal["poisson", "dixon-coles"] | None = None
    """Its distribution of scores, whose SCORE_PARAMETERS each forecast then gives."""
    has_seen_scores: Callable[[Record, Array], bool] = lambda pool, teams: True
    """Whether a pool and its teams have learned enough for that distribution to mean anything."""
    has_uncertainty: bool = False
    """Each team has an `uncertainty`: the standard deviation of its rating."""
    strength_variance: Callable[[Settings, Record, Array, float, Array], Array] | None = None
    """`(settings, pool, teams, time, matches)`: how wrong each team's rating may be by that time,
    and after so many more matches, where a match's luck has a variance of 1. Simulations use it."""
    has_expected_score: bool = False
    """Each forecast gives `expected` and, with the result, `expected_after`."""
    learns_only_ratings: bool = False
    """Results teach it nothing of a team but the rating, as valuing single matches needs."""
    side_rating: Callable[[Record, Array, Array], Array] = lambda pool, totals, sizes: totals
    """Sides' ratings, from the sums of their players' ratings and their sizes."""

    team_fields: tuple[Field, ...] = ()
    """Beside `rating` and `uncertainty`."""
    pool_fields: tuple[Field, ...] = ()
    forecast_fields: tuple[str, ...] = ()
    """Beside the three probabilities, and those that its abilities bring."""
    start_pool: Callable[[Settings], dict[str, float | tuple[float, ...]]] = lambda _: {}
    start_teams: Callable[[Settings, Sequence[str]], dict[str, float | Array]] = lambda _, __: {}
    """The fields that do not start at zero."""
    param_fields: tuple[str, ...] = ()
    look_up_params: Callable[[Settings, Array, Names], dict[str, float | Array]] | None = None
    """Numbers for each match that come from settings keyed by name, which a step cannot read."""
    tuned: dict[str, float] = field(default_factory=dict)
    """The settings that `fit` tunes, each with the size of a notable change from zero."""
    learned: Callable[[Settings], tuple[str, ...]] = lambda _: ()
    """Those of them that only give a start for what it learns, which `fit` leaves alone."""
    form_for: "Callable[[Settings], Model[Settings] | None]" = lambda _: None
    """Another form of the model, where some settings need state that most can do without."""

    team: np.dtype[Any] = field(init=False)
    pool: np.dtype[Any] = field(init=False)
    output: np.dtype[Any] = field(init=False)
    """What a step gives for one match: the forecast, and both ratings before and after."""

    def __post_init__(self) -> None:
        if not issubclass(self.settings, ModelSettings) or any(
            setting.required for setting in own_fields(self.settings)
        ):
            raise RatingsError(
                f"The settings of {self.name} must extend ModelSettings, and all have defaults."
            )
        for name in ("step", "sides_step", "loss"):
            if isinstance(getattr(self, name), FunctionType):
                setattr(self, name, inline(getattr(self, name)))
        self.team = _floats("rating", *["uncertainty"] * self.has_uncertainty, *self.team_fields)
        self.pool = _floats("forecasts_made", "recent_loss", *self.pool_fields)
        self.output = _floats(*MOVEMENTS, "recent_loss", *self.published(played=True))
        self._params = _floats(*(self.param_fields or ("unused",)))

    @cached_property
    def _packing(self) -> tuple[np.dtype[Any], dict[str, tuple[str, ...]]]:
        """The type of the packed settings, and the words of each choice.

        The type picks the step, and names the kernels compiled for it after all the code that they
        hold. It waits for the first use, by when a module has defined everything that a step calls.
        """
        code = fingerprint(self.step, self.sides_step, self.loss, self.scores)
        scalars, choices = list[tuple[str, Any]]([(f"is_{code}", bool)]), {}
        for setting in own_fields(self.settings):
            kind = setting.type
            kind = get_args(kind)[0] if get_origin(kind) is Annotated else kind
            if get_origin(kind) is Literal:
                choices[setting.name] = get_args(kind)
                scalars.append((setting.name, int))
            elif kind in (float, int, bool):
                scalars.append((setting.name, kind))
        packed = np.dtype(scalars, align=True)
        MODEL_OF_TYPE[numba.from_dtype(packed)] = self
        return packed, choices

    @property
    def rates_sides(self) -> bool:
        return self.sides_step is not None

    @property
    def score_fields(self) -> tuple[str, ...]:
        return SCORE_PARAMETERS[self.scores] if self.scores else ()

    def published(self, *, played: bool) -> tuple[str, ...]:
        """The fields of an output that a forecast event shows."""
        expected = ("expected", "expected_after")[: 1 + played] * self.has_expected_score
        return (*expected, *self.score_fields, *self.forecast_fields, *PROBABILITIES)

    def defaults(self) -> Settings:
        return self.settings(model=self.name)

    def pack(self, settings: Settings) -> Array:
        """The scalar settings as an array of one record; a choice becomes its index."""
        packed, choices = self._packing
        values = [
            choices[name].index(getattr(settings, name))
            if name in choices
            else getattr(settings, name)
            for name in (packed.names or ())[1:]
        ]
        return np.array([(True, *values)], packed)

    def new_pools(self, settings: Settings, count: int = 1) -> Array:
        return _filled(self.pool, count, self.start_pool(settings))

    def new_teams(self, settings: Settings, names: Sequence[str]) -> Array:
        return _filled(self.team, len(names), self.start_teams(settings, names))

    def match_params(self, settings: Settings, matches: Array, names: Names) -> Array:
        """One record for each match, or a single one that holds for all."""
        found = self.look_up_params(settings, matches, names) if self.look_up_params else {}
        varies = any(isinstance(value, np.ndarray) for value in found.values())
        return _filled(self._params, len(matches) if varies else 1, found)


def _floats(*fields: Field) -> np.dtype[Any]:
    kinds = [(f, "f8") if isinstance(f, str) else (f[0], _floats(*f[1])) for f in fields]
    return np.dtype(kinds, align=True)


def _filled(dtype: np.dtype[Any], count: int, values: dict[str, Any]) -> Array:
    records = np.zeros(count, dtype)
    for name, value in values.items():
        records[name] = value
    return records
