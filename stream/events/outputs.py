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


class RatingChanged(Struct, frozen=True, kw_only=True, omit_defaults=True, tag="rating-changed"):
    """What one result moved, or the net effect of a rewind, in `parts` events if it is large."""

    pool: str
    offset: int
    cause: Literal["result", "restatement"]
    match_id: str | None = None
    part: int | None = None
    parts: int | None = None
    changes: list[Change]


class Forecast(Struct, frozen=True, kw_only=True, tag="forecast"):
    """Chances from earlier results only. `model` has the pool's lowest recent log-loss."""

    pool: str
    offset: int
    stage: Literal["played", "upcoming"]
    match_id: str | None
    home: str
    away: str
    p_home: float
    p_draw: float
    p_away: float
    model: str
    models: dict[str, dict[str, float]]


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


OutputEvent = RatingChanged | Forecast | TableRow | Rejected
