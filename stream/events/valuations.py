"""The events of the valuation topics."""

from html import escape
from typing import TYPE_CHECKING, Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, field

from stream.errors import RatingsError
from stream.events.inputs import Name, Number, Time
from stream.events.limits import MAX_COUNTER, MAX_RECORD_BYTES

if TYPE_CHECKING:
    import polars as pl

DEFAULT_TIME_LIMIT_S = 60.0
MAX_TIME_LIMIT_S = 3600.0
MAX_WORTH = 1e100

Method = Literal["shapley", "banzhaf", "beta", "loo", "least-core"]
Scheme = Literal["later-results", "cross-validation", "trusted-set"]
Amount = Annotated[float, Meta(ge=0, le=MAX_WORTH)]
Shape = Annotated[float, Meta(ge=0.01, le=1000)]
_METHODS = {
    "shapley": "Shapley values",
    "banzhaf": "Banzhaf values",
    "beta": "Beta Shapley values",
    "loo": "Leave-one-out values",
    "least-core": "Least-core shares",
}


class Worth(Struct, frozen=True, gc=False):
    coalition: list[Name]
    value: Annotated[float, Meta(ge=-MAX_WORTH, le=MAX_WORTH)]


class GameSpec(Struct, frozen=True, omit_defaults=True):
    """The worth of every coalition, or the cost of the runway that each player needs."""

    worth: list[Worth] | None = None
    airport: dict[Name, Amount] | None = None


class ValuationRequest(
    Struct, frozen=True, kw_only=True, omit_defaults=True, tag="valuation-request"
):
    """Values a `game`, or a pool's results grouped `by` a field."""

    request_id: Name
    game: GameSpec | None = None
    by: Annotated[
        Name | None,
        Meta(description="source, competition, season, team, match, or a label of your own."),
    ] = None
    where: Annotated[
        dict[Name, str | list[str]], Meta(description="Only results with these labels.")
    ] = {}
    pool: Annotated[Name | None, Meta(description="Needed if the log has several.")] = None
    start: Annotated[
        Time | None, Meta(description="Train before it, score from it. Default: the last fifth.")
    ] = field(default=None, name="from")
    until: Time | None = None
    model: Name | None = None
    preset: Name | None = None
    settings: Annotated[
        dict[str, dict[str, Any]], Meta(description="By model, over the preset's or the pool's.")
    ] = {}
    top: Annotated[int, Meta(ge=1, le=MAX_COUNTER)] | None = None
    method: Method = "shapley"
    alpha: Shape | None = None
    beta: Shape | None = None
    budget: Amount | None = None
    exact: Annotated[bool, Meta(description="Try every coalition, even if it is slow.")] = False
    precision: Annotated[float, Meta(gt=0, le=1)] | None = None
    samples: Annotated[int, Meta(ge=1, le=10**9)] | None = None
    time_limit_s: Annotated[float, Meta(gt=0, le=MAX_TIME_LIMIT_S)] | None = None
    seed: Annotated[int, Meta(ge=0, le=MAX_COUNTER)] = 0


class PlayerValue(Struct, frozen=True, omit_defaults=True, gc=False):
    """`stderr` is 0 when the value is exact. `payment` is the player's part of a budget."""

    player: str
    value: float
    stderr: float
    matches: int | None = None
    description: str | None = None
    payment: float | None = None
    by_size: Annotated[
        list[float | None] | None,
        Meta(description="The mean marginal to coalitions of 0, 1, … others; null if unsampled."),
    ] = None


class Core(Struct, frozen=True, kw_only=True):
    """`shortfall` is the most by which a proper coalition would be better off alone."""

    empty: bool
    holds_values: bool
    shortfall: float | None
    would_leave: list[str] | None


class Scoring(Struct, frozen=True, kw_only=True):
    """How match data was valued. `settings` has what differs from the model's defaults.

    `from` is null unless the model was scored on later results, and those have dates.
    """

    by: str
    model: str
    settings: dict[str, Any]
    start: str | None = field(name="from")
    until: str | None
    trained_on: int
    scored_on: int
    scheme: Scheme = "later-results"


class Valuation(Struct, frozen=True, kw_only=True, omit_defaults=True, tag="valuation"):
    """The answer. `total` is the worth of all the players together.

    One that is too large for a record comes as `parts` events, which differ only in `part` and
    in their stretch of `values`.
    """

    request_id: str
    method: Method
    exact: bool
    total: float
    values: list[PlayerValue]
    estimator: Literal["enumeration", "closed-form", "sampling", "backward-pass"]
    alpha: float | None = None
    beta: float | None = None
    samples: int | None = None
    seed: int | None = None
    precision: Annotated[
        float | None, Meta(description="The size of the standard errors over that of the values.")
    ] = None
    core: Core | None = None
    pool: str | None = None
    offset: int | None = None
    scoring: Scoring | None = None
    notes: list[str] = []
    part: int | None = None
    parts: int | None = None

    @property
    def heading(self) -> str:
        shape = f" (α {self.alpha:g}, β {self.beta:g})" if self.alpha else ""
        by = f" by {self.scoring.by}" if self.scoring else ""
        how = {"sampling": "sampled", "backward-pass": "approximate"}.get(self.estimator, "exact")
        return f"{_METHODS[self.method]}{shape}{by}, {how}"

    def to_frame(self) -> "pl.DataFrame":
        """A row for each player, with the columns that this answer has."""
        import polars as pl

        kinds = {"player": str, "description": str, "matches": int}
        kinds |= {"value": float, "stderr": float, "payment": float}
        columns = {name: [getattr(row, name) for row in self.values] for name in kinds}
        frame = pl.DataFrame(columns, kinds)
        return frame.select(column for column in frame if column.null_count() < len(column))

    def _repr_html_(self) -> str:
        import polars as pl

        lines = [f"Total of all together: {self.total:.6g}.", *self.notes]
        with pl.Config(tbl_rows=30, tbl_hide_dataframe_shape=True, tbl_hide_column_data_types=True):
            table = self.to_frame()._repr_html_()
        return f"<p><b>{escape(self.heading)}</b></p>{table}<p>{escape(' '.join(lines))}</p>"


class ValuationFailed(Struct, frozen=True, kw_only=True, tag="valuation"):
    """Takes the place of an answer. `request_id` is null if the request had none."""

    request_id: str | None
    error: str


class ValuationProgress(Struct, frozen=True, kw_only=True, tag="valuation-progress"):
    """Sent when a worker takes a request, and then every second or so. `done` is from 0 to 1."""

    request_id: str
    done: float


def read_request(record: bytes) -> ValuationRequest:
    if len(record) > MAX_RECORD_BYTES:
        raise RatingsError(
            f"The request has {len(record):,} bytes, and the limit is {MAX_RECORD_BYTES:,}. "
            "Value so large a game from its file, with no log."
        )
    try:
        return msgspec.json.decode(record, type=ValuationRequest)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise RatingsError(f"This is not a valuation request: {error}.") from None


class _Heading(Struct):
    request_id: Name | Number | None = None
    by: Any = None


def read_heading(record: bytes) -> tuple[str | None, bool]:
    """The id of a request that may be bad in other ways, and whether it is about results."""
    try:
        heading = msgspec.json.decode(record, type=_Heading)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None, False
    return None if heading.request_id is None else str(heading.request_id), heading.by is not None
