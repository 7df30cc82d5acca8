"""From each side's place or score to checked places, counted from 1."""

import re

import numpy as np
import polars as pl

from stream.accel.compiled import Array
from stream.columns.matches import DRAW, MISSING, UNPLAYED, outcomes_of
from stream.errors import option
from stream.events.limits import MAX_PLAYERS, MAX_SCORE, MAX_SIDE_SCORE
from stream.files.cells.values import is_blank
from stream.files.cells.words import NO_PLACE, NOT_STARTED, place_in
from stream.files.fields.columns import Fields
from stream.files.fields.results.outcomes import Endings
from stream.files.fields.sides.names import (
    Players,
    refuse_entrants,
    with_first_players,
)
from stream.files.fields.sides.ordering import places_from_one, race_keys

WON, DREW, LOST = 1.0, 1.5, 2.0
"""Places for an outcome."""


def scores_in(fields: Fields, field: str) -> Array:
    if field not in fields:
        return np.full(fields.count, np.nan)
    scores = fields.numbers(field)
    if not (fits := np.abs(scores) <= MAX_SIDE_SCORE).all():
        unreadable = ~fits & ~fields[field].parsed(is_blank, "?")
        fields.refuse_cells(unreadable, field, "a number.")
    if not fields.columns[field].dtype.is_numeric() and (scores % 1 > 0).any():
        # Among whole numbers, or with a comma, 1.200 may be over a thousand.
        cells = fields[field]
        grouped = cells.parsed(lambda text: bool(re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text)), "?")
        others = scores[~grouped & ~np.isnan(scores)]
        in_doubt = (len(others) and not (others % 1).any()) or any("," in t for t in cells.texts)
        wanted = "a number that reads one way. Write it with no mark between its thousands."
        fields.refuse_cells(grouped & bool(in_doubt), field, wanted)
    return scores


def places_in(fields: Fields, field: str) -> Array:
    if field not in fields:
        return np.full(fields.count, np.nan)
    places = fields[field].parsed(place_in, "f8")
    fields.refuse_cells(places == NO_PLACE, field, "a place such as 1, 2nd or DNF.")
    return places


def ranked(
    fields: Fields, teams: dict[str, int], entrants: pl.DataFrame
) -> tuple[Players, Endings]:
    """Checks each match's sides, and numbers their places from 1.

    Each entrant has a `place` and a `score`, and a `side` that no other match uses.
    """
    if (entrants["place"] == NOT_STARTED).any():
        entrants = entrants.filter(pl.col("place").ne_missing(NOT_STARTED))
    players, names = with_first_players(fields, teams, _races_by_name(entrants)), list(teams)
    assert players.entrants is not None
    entrants = players.entrants
    match, side = entrants["match"].to_numpy(), entrants["side"].to_numpy()
    opens = (np.diff(match, prepend=-1) | np.diff(side, prepend=-1)) != 0
    are_singles = opens.all()
    sides = entrants if are_singles else entrants.filter(opens)
    number: Array | slice = slice(None) if are_singles else np.cumsum(opens) - 1

    def refuse(frame: pl.DataFrame, is_bad: Array, problem: str, advice: str = "") -> None:
        if is_bad.any():
            refuse_entrants(
                fields,
                frame,
                pl.lit(pl.Series(is_bad)),
                lambda e: problem.format(f'"{names[e["team"]]}"'),
            )
            fields.faults[-1] = fields.faults[-1]._replace(advice=advice)

    for name in ("place", "score") if not are_singles else ():
        own, of_side = (frame[name].fill_nan(None) for frame in (entrants, sides))
        differs = own.ne_missing(of_side[number]).to_numpy()
        refuse(entrants, differs, "{} has not the same result as the rest of the side.")
    too_many = np.bincount(match, minlength=fields.count) > MAX_PLAYERS
    fields.refuse(too_many, f"The match has more than {MAX_PLAYERS:,} players, which is the limit.")
    match, place, score = (sides[name].to_numpy() for name in ("match", "place", "score"))
    counts, placed, scored = (
        np.bincount(match[given], minlength=fields.count)
        for given in (slice(None), ~np.isnan(place), ~np.isnan(score))
    )
    fields.refuse(counts < 2, "A match needs at least two sides.")
    lacking = "{{}} has no {}, and others in the match have one."
    refuse(sides, np.isnan(place) & (placed > 0)[match], lacking.format("place"))
    refuse(sides, np.isnan(score) & ((scored > 0) & (placed == 0))[match], lacking.format("score"))
    score = np.where((scored == counts)[match], score, np.nan)
    place, is_against = places_from_one(
        np.array(match, "i4"), np.where(np.isnan(place), -score, place), score
    )
    advice = f"To go by the places alone, pass {option('columns', {'score': ''})}."
    refuse(sides, is_against, "The place of {} contradicts the scores.", advice)
    entrants = entrants.with_columns(place=place[number], score=score[number])
    sides = sides.with_columns(place=place, score=score)
    return players._replace(entrants=entrants), _first_two(sides, counts)


def _races_by_name(entrants: pl.DataFrame) -> pl.DataFrame:
    """With more than two sides, a mended place must change nothing else about its match."""
    columns = (np.array(entrants[name].to_numpy(), "i4") for name in ("match", "side", "team"))
    return entrants.with_columns(side=race_keys(*columns))


def _first_two(sides: pl.DataFrame, counts: Array) -> Endings:
    places, scores = np.zeros((2, len(counts)), "i4"), np.full((2, len(counts)), np.nan)
    sides = sides.filter(pl.col("side") < 2)
    at = sides["side"].to_numpy(), sides["match"].to_numpy()
    places[at], scores[at] = sides["place"].to_numpy(), sides["score"].to_numpy()
    outcome = np.where(places[0] > 0, outcomes_of(-places[0], -places[1]), UNPLAYED).astype("i1")
    are_counts = ((scores >= 0) & (scores <= MAX_SCORE) & (scores == np.floor(scores))).all(axis=0)
    are_counts &= (counts == 2) & ((scores[0] == scores[1]) == (outcome == DRAW))
    home, away = np.where(are_counts, scores, MISSING).astype("i4")
    return Endings(home, away, outcome, np.full(len(counts), MISSING, "i1"), counts < 0)
