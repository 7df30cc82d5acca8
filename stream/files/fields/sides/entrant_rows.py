"""Files with a row for each player or team in a match."""

import re

import numpy as np
import polars as pl

from stream.accel.compiled import Array
from stream.columns.matches import AWAY, HOME, MISSING
from stream.errors import RatingsError, option
from stream.events.times import DAY, LATEST
from stream.files.cells.values import DRAWS, UNREADABLE, flag_in, is_blank
from stream.files.cells.words import NOT_STARTED, plain, venue_in
from stream.files.fields.columns import Fields
from stream.files.fields.results.outcomes import Endings
from stream.files.fields.results.winners import WORDS
from stream.files.fields.sides.names import (
    Players,
    entrants_of,
    separator_of,
)
from stream.files.fields.sides.places import DREW, LOST, WON, places_in, ranked, scores_in
from stream.files.formats.grid import as_text

_MATCHES_SAMPLED = 1_000
_PLACE, _SCORE = pl.col("place"), pl.col("score")


def from_rows(fields: Fields, times: Array | None) -> tuple[Players, Endings]:
    """For a row for each player. `fields` is left with one row for each match."""
    separator = separator_of(fields, ["player"])
    teams, entrants = entrants_of(fields, separator)
    places, scores = places_in(fields, "place"), scores_in(fields, "score")
    if "place" not in fields and "outcome" in fields:
        places = _places_by_outcome(fields)
    elif "place" not in fields and "score" not in fields.layout.mapped:
        _require_that_high_wins(fields)
    shares = fields.numbers("share") if "share" in fields else np.ones(fields.count)
    if "share" in fields:
        shares = np.where(fields["share"].parsed(is_blank, "?"), 1.0, shares)
        fields.refuse_cells(~((shares > 0) & (shares <= 1)), "share", "a number above 0, up to 1.")
    title, nameless = fields.title("player"), ~fields["player"].parsed(bool, "?")
    padding = (nameless & np.isnan(places) & np.isnan(scores)) | (places == NOT_STARTED)
    padding |= fields["player"].parsed(title.__eq__, "?")
    padding |= nameless & (times is not None and times > LATEST)  # Such as a total.
    fields.refuse(nameless, f"{title} is empty, so a side has no players.")
    matches, firsts = _matches(fields, times, padding)
    rows = pl.DataFrame({"match": matches, "place": places, "score": scores, "share": shares})
    rows = rows.with_row_index("row").filter(~padding).fill_nan(None)
    if "place" not in fields:  # Only the winner may be marked.
        rows = rows.with_columns(
            _PLACE.fill_null(pl.when(_PLACE.min() == WON).then(LOST).over("match"))
        )
    rows = _with_sides(fields, rows)
    sides = fields["side"].used() if "side" in fields and "venue" not in fields else []
    if sides and all(venue_in(text) >= MISSING for text in sides):
        fields.alias("venue", "side")
    fields.gather(matches, firsts)
    at = np.cumsum(~padding) - 1
    entrants = entrants.filter(~padding[entrants["row"].to_numpy()]).select("row", "team")
    entrants = entrants.hstack(rows.drop("row")[at[entrants["row"].to_numpy()]])
    players, endings = ranked(fields, teams, entrants)
    return players._replace(separator=separator), endings


def _matches(fields: Fields, times: Array | None, padding: Array) -> tuple[Array, Array]:
    """The match of each row, or −1; and the first row of each match."""
    names = ["match_id"] if "match_id" in fields else [f for f in fields.columns if "group" in f]
    keys = {
        name: _as_key(fields.columns[name])
        for name in (*names, "pool", "season", "competition")
        if name in fields
    }
    if "match_id" in fields:
        blank = keys["match_id"].is_null().to_numpy()
        fields.refuse(blank, f"{fields.title('match_id')} is empty, so it is in no match.")
    if times is not None:
        keys["time"] = pl.Series(times // DAY if names else times)
    if not names and times is None:
        raise RatingsError(
            f"{fields.grid.name} has a row for each player, but no date or id says which rows "
            f"are one match. Name that column, as in {option('columns', {'match_id': 'NAME'})}."
        )
    frame = pl.DataFrame(keys).with_row_index("row").filter(~padding)
    first = frame.select(pl.col("row").min().over(*keys)).to_series().to_numpy()
    firsts = first[first == frame["row"].to_numpy()].astype("i8")
    matches = np.full(fields.count, -1, "i4")
    matches[firsts] = np.arange(len(firsts))
    matches[~padding] = matches[first]
    if "match_id" in fields and keys["match_id"].gather(firsts).n_unique() < len(firsts):
        fields.alias("group", "match_id")  # They start again each day, so they are no ids.
        fields.drop("match_id")
    return matches, firsts


def _as_key(column: pl.Series) -> pl.Series:
    return (
        column if column.dtype.is_integer() else as_text(column).str.strip_chars().replace("", None)
    )


def _with_sides(fields: Fields, rows: pl.DataFrame) -> pl.DataFrame:
    """Players share a side only if they share its result: in a race, a team's drivers do not."""
    alone = rows.with_columns(side=pl.col("row").cast(pl.Int32))
    if "side" not in fields:
        _require_one_match_each(fields, rows)
        return alone
    labels = as_text(fields.columns["side"]).str.strip_chars().replace("", None).gather(rows["row"])
    first = pl.col("row").min().over("match", "label")
    side = pl.when(pl.col("label").is_null()).then("row").otherwise(first).cast(pl.Int32)
    rows = rows.with_columns(label=labels).with_columns(side=side).drop("label")
    shared = rows.group_by("side").agg(pl.len(), _PLACE.n_unique(), _SCORE.n_unique())
    shared = shared.filter(pl.col("len") > 1)
    places_differ, scores_differ = (
        2 * (shared[c] > 1).sum() > len(shared) for c in ("place", "score")
    )
    has_places = rows["place"].null_count() < len(rows)
    if places_differ and "side" not in fields.layout.mapped:
        fields.drop("side")
        return alone
    if scores_differ and not has_places:
        raise RatingsError(
            f'{fields.grid.name}: players with the same "{fields.title("side")}" have different '
            f"scores. To rate them one by one, pass {option('columns', {'side': ''})}. To rate "
            f"the sides, name their result, as in {option('columns', {'outcome': 'NAME'})}."
        )
    if scores_differ:  # They are each player's own.
        fields.drop("score")
        return rows.with_columns(score=pl.lit(None, pl.Float64))
    return rows


def _require_one_match_each(fields: Fields, rows: pl.DataFrame) -> None:
    """Two firsts and two seconds are partners, or two matches. Seldom are they ties."""
    counts = (
        rows.filter(pl.col("match") < _MATCHES_SAMPLED)
        .drop_nulls("place")
        .group_by("match", "place")
        .len()
    )
    is_doubled = (pl.col("len").min() > 1) & (pl.len() > 1)
    doubled = counts.group_by("match").agg(is_doubled.alias("doubled"))["doubled"]
    if 2 * doubled.sum() > len(doubled) and "side" not in fields.layout.mapped:
        result = fields.choice("place" if "place" in fields else "outcome")
        raise RatingsError(
            f"{fields.grid.name}: in most matches, every place is shared. If those who share one "
            f"are a side, pass {option('columns', {'side': result})}. If the rows are of several "
            f"matches, pass {option('columns', {'match_id': 'NAME'})}. If they are ties, pass "
            f"{option('columns', {'side': ''})}."
        )


def _require_that_high_wins(fields: Fields) -> None:
    is_golf = any(re.search("^(to)?par$|stroke|handicap|hcp|hole", plain(t)) for t in fields.unused)
    if is_golf or any(text.startswith("+") for text in fields["score"].texts):
        low, high = (option("columns", {f: fields.choice("score")}) for f in ("place", "score"))
        raise RatingsError(
            f'{fields.grid.name}: the lowest "{fields.title("score")}" may win, as in golf. If so, '
            f"pass {low}, and if not, {high}."
        )


def _places_by_outcome(fields: Fields) -> Array:
    def place(text: str) -> float:
        if is_blank(text):
            return np.nan
        if plain(text) in WORDS[HOME] - {"h", "home"} or flag_in(text) == 1:
            return WON
        if plain(text) in WORDS[AWAY] - {"a", "away"} or flag_in(text) == 0:
            return LOST
        return DREW if DRAWS.fullmatch(text.lower()) else UNREADABLE

    cells = fields["outcome"]
    places = cells.parsed(
        lambda text: DREW if re.fullmatch("[Tt]", text) and "L" in cells.texts else place(text),
        "f8",
    )
    if (places == UNREADABLE).any():  # It may name the winner in each row.
        texts = [as_text(fields.columns[f]) for f in ("outcome", "player", "side") if f in fields]
        is_winner = np.logical_or.reduce([texts[0].eq_missing(t).to_numpy() for t in texts[1:]])
        if is_winner.any():
            return np.where(is_winner, WON, np.where(places == UNREADABLE, np.nan, places))
    fields.refuse_cells(places == UNREADABLE, "outcome", "an outcome such as win, draw or loss.")
    return places
