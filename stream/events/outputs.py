"""The events that the ledger publishes."""

from typing import Literal

from msgspec import Struct

FORMAT_VERSION = 2
"""Of the events and the topics. Every checkpoint records it."""


class Change(Struct, frozen=True, gc=False):
    """`before` equals the last `after` of the same pool, team and model."""

    team: str
    model: str
    before: float
    after: float


class Cause(Struct, frozen=True, omit_defaults=True, gc=False):
    """What set off a restatement: a match, the alias of a name, or a pool's settings or sources."""

    kind: Literal["match", "alias", "settings", "sources"]
    match_id: str | None = None
    name: str | None = None


class RatingChanged(Struct, frozen=True, kw_only=True, omit_defaults=True, tag="rating-changed"):
    """What one result moved, or the net effect of a rewind, in `parts` events if it is large."""

    pool: str
    offset: int
    cause: Literal["result", "restatement"]
    match_id: str | None = None
    part: int | None = None
    parts: int | None = None
    causes: list[Cause] = []
    changes: list[Change]


class SideForecast(Struct, frozen=True, gc=False):
    """With more than two sides, `p_win` leaves out ties, and adds up to 1 over the sides."""

    players: list[str]
    p_win: float
    expected_place: float


class Forecast(Struct, frozen=True, kw_only=True, omit_defaults=True, tag="forecast"):
    """Chances from earlier results only. A match in play adds its minute and its score.

    `sides` stands in place of `home` and `away`, in `parts` events if it is very long. With more
    than two there is no `p_home`, `p_draw` or `p_away`.
    """

    pool: str
    offset: int
    stage: Literal["played", "upcoming", "live"]
    match_id: str | None
    home: str | None = None
    away: str | None = None
    p_home: float | None = None
    p_draw: float | None = None
    p_away: float | None = None
    model: str
    models: dict[str, dict[str, float]]
    minute: float | None = None
    home_score: int | None = None
    away_score: int | None = None
    part: int | None = None
    parts: int | None = None
    sides: list[SideForecast] | None = None


class MatchChanged(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False, tag="match"):
    """A match as it now counts, or did before it was voided, whether or not a rating moved."""

    pool: str
    offset: int
    change: Literal["corrected", "voided", "restored", "moved", "confirmed", "disputed"]
    match_id: str
    match_ids: list[str]
    """Every id under which a source reports it."""
    sources: list[str]
    disputed: bool
    """Its sources differ, and no repair has settled it."""
    played_at: str
    home: str
    away: str
    home_score: int | None = None
    away_score: int | None = None
    outcome: str | None = None
    """A fixture has none."""


class TableRow(Struct, frozen=True, kw_only=True, omit_defaults=True, tag="table-row"):
    """A team's current rating in each model, and its standard deviation where there is one."""

    pool: str
    offset: int
    team: str
    played: int
    ratings: dict[str, float]
    uncertainty: dict[str, float] = {}


class Rejected(Struct, frozen=True, kw_only=True, omit_defaults=True, tag="rejected"):
    """An input that could not be used.

    `original` is the record as text, cut short if `size` says that it was longer.
    `original_base64` holds the same bytes when they are not UTF-8.
    """

    pool: str | None
    partition: int
    offset: int
    reason: str
    size: int
    original: str
    original_base64: bytes | None = None


class Checkpoint(Struct, frozen=True, tag="checkpoint"):
    """The inputs of a partition before `next_offset` have had their outputs published."""

    format: int
    defaults: int
    """The version of the built-in settings that made the ratings."""
    partition: int
    partitions: int
    next_offset: int
    written: dict[str, int]
    """The offset after the last record on each output topic, if this worker has written one."""


class Identity(Struct, frozen=True, tag="identity"):
    """The topics that make up a log. One that is deleted and created again has another id."""

    format: int
    topics: dict[str, str]
    """Kafka's id of each, by its name without the prefix."""


OutputEvent = RatingChanged | Forecast | MatchChanged | TableRow | Rejected
