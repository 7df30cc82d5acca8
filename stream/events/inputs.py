"""The events of the results topic."""

import unicodedata
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from stream.events.limits import (
    MAX_COUNTER,
    MAX_LABELS,
    MAX_MINUTE,
    MAX_NAME_LENGTH,
    MAX_SCORE,
    MAX_SHOTS,
    MAX_SIDE_SCORE,
    MAX_TRUSTED,
    MAX_WEIGHT,
    MAX_WITHIN_HOURS,
)

DEFAULT_POOL = "default"
MATCH_MINUTES = 90.0
MAY_BE_THE_FEEDS_OWN = ("status", "minute", "labels", "numbers", "recorded_at", "published_as")
"""Feeds use these names for things of their own, so one of another shape is an unknown field."""

# The patterns are for the JSON Schemas. The codec checks the same, with clearer reasons.
_PRINTABLE = r"[^\u0000-\u001f]*"
_LEAP_YEAR = r"([0-9]{2}(0[48]|[2468][048]|[13579][26])|(0[48]|[2468][048]|[13579][26])00)"
_DATE = (
    r"((?!0000)[0-9]{4}-((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)"
    rf"|(0[13578]|1[02])-31)|{_LEAP_YEAR}-02-29)"
)
_CLOCK = r"([01][0-9]|2[0-3]):?[0-5][0-9]"
_TIME = (
    r"(?<!0001-01-01)(?<!9999-12-31)[Tt ]([01][0-9]|2[0-3]):[0-5][0-9]"
    rf"(:([0-5][0-9]|60)(\.[0-9]+)?)?([Zz]|[+-]{_CLOCK})?"
)

Name = Annotated[
    str,
    Meta(
        min_length=1,
        max_length=MAX_NAME_LENGTH,
        extra_json_schema={"pattern": rf"^\s*[^\s\u0000-\u001f]{_PRINTABLE}\s*$"},
    ),
]
Label = Annotated[
    str, Meta(max_length=MAX_NAME_LENGTH, extra_json_schema={"pattern": rf"^\s*{_PRINTABLE}\s*$"})
]
Number = Annotated[int, Meta(ge=-MAX_COUNTER, le=MAX_COUNTER)]
Revision = Annotated[
    int, Meta(ge=0, le=MAX_COUNTER, description="A source's highest revision is what it now says.")
]
Time = Annotated[
    str,
    Meta(
        max_length=40,
        description="RFC 3339. A bare date is midnight, and a time with no zone is UTC.",
        examples=["2026-07-19T19:00:00Z", "2026-07-19"],
        extra_json_schema={"pattern": rf"^{_DATE}({_TIME})?(?![\s\S])"},
    ),
]
# JSON does not tell 2 from 2.0, and data frames write the second.
Score = (
    Annotated[int, Meta(ge=0, le=MAX_SCORE)]
    | Annotated[float, Meta(ge=0, le=MAX_SCORE, multiple_of=1)]
)
Shots = (
    Annotated[int, Meta(ge=0, le=MAX_SHOTS)]
    | Annotated[float, Meta(ge=0, le=MAX_SHOTS, multiple_of=1)]
)
Minute = Annotated[float, Meta(ge=0, le=MAX_MINUTE, description="Minutes played so far.")]
Labels = Annotated[
    dict[Name, Label | int | float | bool | None],
    Meta(max_length=MAX_LABELS, description="Your own, such as a voter or a category."),
]
PairedNumbers = Annotated[
    dict[Name, tuple[float, float]],
    Meta(max_length=MAX_LABELS, description="Your own: the home side's, then the away side's."),
]


class Side(Struct, frozen=True, omit_defaults=True, gc=False):
    """Players who win or lose together. Equal places tie, and a higher score is better."""

    players: list[Name]
    place: Annotated[int, Meta(ge=0, le=MAX_COUNTER)] | None = None
    score: Annotated[float, Meta(ge=-MAX_SIDE_SCORE, le=MAX_SIDE_SCORE)] | None = None
    shares: list[Annotated[float, Meta(gt=0, le=1)]] | None = None


class Stats(Struct, frozen=True, omit_defaults=True, gc=False):
    """Counts that the `kalman` model can use beside the score."""

    home_shots: Shots | None = None
    away_shots: Shots | None = None
    home_shots_on_target: Shots | None = None
    away_shots_on_target: Shots | None = None


class _Input(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    pool: Name = DEFAULT_POOL
    revision: Revision = 0
    recorded_at: Time | None = None


class _Report(_Input, frozen=True, kw_only=True):
    match_id: Name | Number
    source: Label | None = None
    by_hand: Annotated[bool, Meta(description="A repair, which overrules every source.")] = False
    if_version: (
        Annotated[int, Meta(ge=0, le=MAX_COUNTER, description="The `version` that the writer saw.")]
        | None
    ) = None
    published_as: (
        Annotated[str, Meta(description="Marks an event that `publish` made from a row.")] | None
    ) = None


class _Match(_Report, frozen=True, kw_only=True):
    played_at: Time
    home: Name = ""
    away: Name = ""
    sides: Annotated[list[Side], Meta(description="In place of `home` and `away`.")] | None = None
    sequence: Annotated[Number, Meta(description="Orders matches that share a time.")] = 0
    neutral: bool | None = None
    knockout: bool | None = None
    competition: Label | None = None
    season: Label | Number | None = None


class Result(_Match, frozen=True, kw_only=True, tag="result"):
    """A match that has been played. It has both scores, or an outcome, or `sides`."""

    home_score: Score | None = None
    away_score: Score | None = None
    outcome: Literal["home", "draw", "away"] | None = None
    shootout: Literal["home", "away"] | None = None
    weight: Annotated[float, Meta(ge=0, le=MAX_WEIGHT)] = 1.0
    stats: Stats | None = None
    status: Annotated[str, Meta(description="A few values mean unfinished or off.")] | None = None
    minute: Minute | None = None
    labels: Labels | None = None
    numbers: PairedNumbers | None = None


class Fixture(_Match, frozen=True, kw_only=True, tag="fixture"):
    """A match still to be played. Its result replaces it."""


class Live(_Match, frozen=True, kw_only=True, tag="live"):
    """The score of a match in play. It gives a forecast, and moves no rating."""

    home_score: Score
    away_score: Score
    minute: Minute | None = None


class Void(_Report, frozen=True, kw_only=True, tag="void"):
    """Withdraws its source's report or, if it has no source, the whole match."""


class Alias(_Input, frozen=True, kw_only=True, tag="alias"):
    """Counts every match of `name` for `same_as`. An alias to itself clears it."""

    name: Name
    same_as: Name


class PoolSettings(_Input, frozen=True, kw_only=True, tag="settings"):
    """Chooses the pool's models and their settings, for its whole history."""

    models: dict[str, dict[str, Any]]
    match_minutes: Annotated[float, Meta(gt=0, le=MAX_MINUTE)] = MATCH_MINUTES


class Sources(_Input, frozen=True, kw_only=True, tag="sources"):
    """Says how a pool's reports are joined into matches, for its whole history."""

    trust: Annotated[
        list[Name], Meta(max_length=MAX_TRUSTED, description="Most trusted first.")
    ] = []
    merge: Annotated[bool, Meta(description="Join reports by their teams and time.")] = True
    within_hours: Annotated[float, Meta(ge=0, le=MAX_WITHIN_HOURS)] = 3.0


PoolEvent = Alias | PoolSettings | Sources
InputEvent = Result | Fixture | Live | Void | PoolEvent


def clean_name(name: str) -> str:
    """The form in which names are compared and published."""
    return unicodedata.normalize("NFC", name.strip())
