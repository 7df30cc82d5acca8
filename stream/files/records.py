"""Matches as input events, encoded from columns."""

import io
from collections.abc import Sequence

import numpy as np
import polars as pl

from stream.accel.compiled import Array
from stream.codec.details import Details
from stream.columns.matches import LABELS, MISSING, OUTCOMES, SHOT_COUNTS, UNPLAYED
from stream.events.times import DAY
from stream.files.details import DETAILS, detail_columns, details_of
from stream.files.identity import time_texts
from stream.files.listing import Listing

Names = list[str] | pl.Series
SIDES = ("home", "away")
ENDING = ("home_score", "away_score", "outcome")
CONTENT = (
    *("played_at", *SIDES, *ENDING, "shootout", "neutral", "knockout"),
    *("competition", "season", "weight", *SHOT_COUNTS, *DETAILS),
)
"""What makes one version of a match differ from another."""


def content_of(
    matches: Array, teams: Names, labels: Names, details: tuple[Sequence[Details], Array]
) -> pl.DataFrame:
    """CONTENT, `source` and `timed`, with names in place of their numbers.

    `details` are some, and which of them each match has.
    """
    frame = pl.DataFrame(
        {
            name: np.ascontiguousarray(matches[name])
            for name in (*CONTENT, "source", "timed")
            if name not in DETAILS
        }
    )
    names = [pl.Series(texts, dtype=pl.String) for texts in (teams, labels)]
    return frame.with_columns(
        *(names[0].gather(frame[side]).alias(side) for side in SIDES),
        *(names[1].gather(frame[label]).alias(label) for label in LABELS),
        *detail_columns(*details),
    )


def frame_of(listing: Listing) -> pl.DataFrame:
    matches, teams = listing.matches, listing.teams
    details = details_of(matches, teams, listing.lineups, *listing.annotations(published=True))
    return listing.entries.hstack(content_of(matches, teams, listing.labels, details))


def event_columns(frame: pl.DataFrame) -> pl.DataFrame:
    """The fields as an event spells them, and null wherever one has its default."""
    column, sides = pl.col, pl.Series([*OUTCOMES, None])
    times, codes = np.unique(frame["played_at"].to_numpy(), return_inverse=True)
    played_at = time_texts(times).gather(codes)

    def unless(name: str, default: object) -> pl.Expr:
        return pl.when(column(name) != default).then(name).alias(name)

    is_plain = column("sides") == ""
    events = frame.select(
        "pool",
        "match_id",
        pl.when(column("timed") & (column("played_at") % DAY == 0))
        .then(pl.lit(played_at) + "T00:00:00Z")
        .otherwise(played_at)
        .alias("played_at"),
        *SIDES,
        unless("home_score", MISSING),
        unless("away_score", MISSING),
        pl.when(column("home_score") == MISSING)
        .then(sides.gather(frame["outcome"]))
        .alias("outcome"),
        sides.gather(frame["shootout"]).alias("shootout"),
        pl.when(column("neutral") == is_plain).then("neutral").alias("neutral"),
        unless("knockout", False),
        *(unless(label, "") for label in LABELS),
        unless("weight", 1.0),
        pl.when((column("sequence") != 0).any()).then("sequence").alias("sequence"),
        unless("revision", 0),
        *(unless(count, MISSING) for count in SHOT_COUNTS),
        "sides",
    )
    of_two_teams = pl.when(is_plain).then(column(*SIDES, *ENDING, "shootout")).name.keep()
    listed = pl.when(~is_plain).then(column("sides").str.strip_prefix('{"sides":').str.head(-1))
    return events.with_columns(of_two_teams, listed)


def encode(frame: pl.DataFrame, *extra: pl.Expr) -> list[bytes]:
    """A result or fixture for each row, with any `extra` fields."""
    if frame.is_empty():
        return []
    kind = pl.when(frame["outcome"] == UNPLAYED).then(pl.lit("fixture")).otherwise(pl.lit("result"))
    events = event_columns(frame).drop("sides")
    events = events.select(
        kind.alias("type"),
        *(column for column in events.drop(SHOT_COUNTS) if column.null_count() < len(column)),
        pl.when(pl.any_horizontal(pl.col(SHOT_COUNTS).is_not_null()))
        .then(pl.struct(SHOT_COUNTS))
        .alias("stats"),
        *(frame.select(extra) if extra else ()),
    )
    if events["stats"].null_count() == len(events):
        events = events.drop("stats")
    buffer = io.BytesIO()
    events.write_ndjson(buffer)
    lines = buffer.getvalue()
    # Inside a text a quote is always escaped, so these can only be whole fields.
    for name in (column.name for column in events if column.has_nulls()):
        lines = lines.replace(f',"{name}":null'.encode(), b"")
    records = lines.split(b"\n")[:-1]
    for name in DETAILS:
        rows = (frame[name] != "").arg_true()
        for row, text in zip(rows, frame[name].gather(rows).cast(pl.Binary), strict=True):
            records[row] = b"%s,%s" % (records[row][:-1], text[1:])
    return records


def mark(source: str) -> pl.Expr:
    """The field that tells an event made from a source's row from a repair.

    It names the revision, so that a copy of the event with a raised revision is a repair too.
    """
    return pl.concat_str(pl.lit(f"{source}@"), "revision").alias("published_as")
