"""How each row ended: from two scores, one score, a winner's name or a word."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from stream.accel.compiled import Array
from stream.columns.faults import outcome_faults
from stream.columns.matches import AWAY, DRAW, HOME, MISSING, UNPLAYED, outcomes_of
from stream.events.limits import MAX_SCORE
from stream.files.cells.dates import looks_like_a_date
from stream.files.cells.values import (
    CALLED_OFF,
    UNREADABLE,
    absence_in,
    count_in,
    flag_in,
    is_blank,
    score_in,
)
from stream.files.checks import Fields
from stream.files.fields.winners import DRAWS, stated_outcomes
from stream.files.formats.grid import Cells, in_blocks
from stream.files.layouts.column_names import CHESS
from stream.files.layouts.header import plain, unrecognised

_NO_SCORES = "home_score=NAME --column away_score=NAME (or score=NAME, or outcome=NAME)"
_TURNED_TO_DATE = "A spreadsheet turns 3-1 into a date unless the column is formatted as text."
_NOT_YET = {"scheduled", "timed", "notstarted", "upcoming", "ns", "live", "inplay", "inprogress"}


class Endings(NamedTuple):
    home_score: Array
    away_score: Array
    outcome: Array
    """UNPLAYED for a fixture."""
    shootout: Array
    called_off: Array


def endings_of(fields: Fields, teams: dict[str, int], home: Array, away: Array) -> Endings:
    """`teams` has the numbers that `home` and `away` use."""
    layout = fields.layout
    if layout.sides == CHESS and "home_score" in fields and _holds_points(fields["home_score"]):
        fields.alias("outcome", "home_score", fields.columns.pop("home_score"))
        fields.columns.pop("away_score", None)
    scores, shootout = _scores(fields)
    stated = np.full(fields.count, MISSING, "i1")
    if layout.winner_first:
        stated = _winner_or_draw(fields, *scores)
    elif "outcome" in fields and not _holds_scores(fields, "outcome"):
        stated = stated_outcomes(
            fields, "outcome", teams, home, away, beside_scores=_has_scores(fields)
        )
        if "winner" in plain(fields.title("outcome")):
            if layout.sides.neutral and "home_score" not in fields:
                scores = _by_side(*scores, stated)
            # The winner of a level match won its shoot-out.
            level = (scores[0] == scores[1]) & (scores[0] >= 0) & np.isin(stated, (HOME, AWAY))
            shootout, stated = np.where(level, stated, shootout), np.where(level, DRAW, stated)
    elif "home_win" in fields and not _has_scores(fields):
        stated = _from_flags(fields)
    elif not _has_scores(fields) and "outcome" not in fields:
        _require_fixtures(fields)
    if "shootout" in fields:
        named = stated_outcomes(fields, "shootout", teams, home, away)
        shootout = np.where(np.isin(named, (HOME, AWAY)), named, shootout)

    called_off = np.zeros(fields.count, bool)
    cleared = []
    for column in (*scores, stated):
        if column.min(initial=0) < MISSING:
            called_off |= column == CALLED_OFF
            column = np.maximum(column, MISSING)
        cleared.append(column)
    if "status" in fields:
        called_off |= fields["status"].parsed(absence_in, "i1") == CALLED_OFF
        waiting = fields["status"].parsed(lambda text: plain(text) in _NOT_YET, "?")
        cleared = [np.where(waiting, MISSING, column) for column in cleared]
    home_score, away_score, stated = cleared
    outcome = np.empty(fields.count, "i1")

    def decide(rows: slice) -> None:
        by_score = outcomes_of(home_score[rows], away_score[rows])
        outcome[rows] = np.where(home_score[rows] == MISSING, stated[rows], by_score)

    in_blocks(decide, fields.count)
    for mask, reason in outcome_faults(home_score, away_score, stated, outcome, played=False):
        fields.refuse(mask, reason)
    outcome[outcome == MISSING] = UNPLAYED
    return Endings(home_score, away_score, outcome, shootout, called_off)


def _by_side(first: Array, second: Array, stated: Array) -> tuple[Array, Array]:
    """A ladder may write each score with the winner's first. One such row may be a slip."""
    turned = (stated == AWAY) & (first > second)
    if (first < second).any() or turned.sum() < 2:
        return first, second
    return np.where(turned, second, first), np.where(turned, first, second)


def _holds_points(cells: Cells) -> bool:
    """As for one game of chess."""
    return all(count_in(text, 1) != UNREADABLE or DRAWS.fullmatch(text) for text in cells.used())


def _has_scores(fields: Fields) -> bool:
    return "home_score" in fields or ("score" in fields and _holds_scores(fields, "score"))


def _holds_scores(fields: Fields, field: str) -> bool:
    """In chess, 1-0 is an outcome. A winner's "6-4 7-5" is no one score."""
    if field == "score" and field in fields.layout.mapped and fields.layout.sides != CHESS:
        return True
    if fields.layout.sides == CHESS or (field == "outcome" and _has_scores(fields)):
        return False
    texts = [text for text in fields[field].used() if absence_in(text) == UNREADABLE]
    if any(DRAWS.fullmatch(text) and len(text) > 2 and text[0] in "01½." for text in texts):
        return False
    are_scores = [score_in(text, MAX_SCORE).home >= 0 for text in texts]
    if fields.layout.winner_first or (field == "score" and "outcome" in fields):
        return all(are_scores)
    return any(are_scores)


def _scores(fields: Fields) -> tuple[tuple[Array, Array], Array]:
    shootout = np.full(fields.count, MISSING, "i1")
    if "home_score" in fields or "away_score" in fields:
        if "home_score" not in fields or "away_score" not in fields:
            raise unrecognised(fields.grid.name, fields.grid.header, "both scores", _NO_SCORES)
        return (_counts(fields, "home_score"), _counts(fields, "away_score")), shootout
    for field in ("score", "outcome"):
        if field in fields and _holds_scores(fields, field):
            home, away, shootout = fields[field].parsed(lambda t: score_in(t, MAX_SCORE), "i4").T
            if (unreadable := home == UNREADABLE).any():
                dates = unreadable & fields[field].parsed(looks_like_a_date, "?")
                fields.refuse_cells(dates, field, f"a score such as 2-1. {_TURNED_TO_DATE}")
                fields.refuse_cells(unreadable, field, "a score such as 2-1.")
            if fields.layout.winner_first:
                home, away = np.maximum(home, away), np.minimum(home, away)
                shootout = np.where(shootout == MISSING, MISSING, HOME)
            return (home, away), shootout
    if "score" in fields and "outcome" not in fields and not fields.layout.winner_first:
        fields.alias("outcome", "score", fields.columns["score"])  # Points, as in chess.
    return (np.full(fields.count, MISSING, "i4"), np.full(fields.count, MISSING, "i4")), shootout


def _counts(fields: Fields, field: str) -> Array:
    column = fields.columns[field]
    if column.dtype.is_integer() and column.is_between(0, MAX_SCORE).all(ignore_nulls=False):
        return column.cast(pl.Int32).to_numpy()
    cells = fields[field]
    values = [count_in(text, MAX_SCORE) for text in cells.texts]
    counts = cells.spread(values, "i4")
    if UNREADABLE in values:
        wanted = f"a whole number from 0 to {MAX_SCORE:,}."
        both = cells.parsed(lambda text: bool(re.fullmatch(r"\d+\s*[-–:]\s*\d+", text)), "?")
        advice = f"If that column holds both scores, pass --column score={fields.title(field)}."
        fields.refuse_cells(both, field, f"{wanted} {advice}")
        fields.refuse_cells(counts == UNREADABLE, field, wanted)
    return counts


def _winner_or_draw(fields: Fields, winner_score: Array, loser_score: Array) -> Array:
    drawn = (winner_score == loser_score) & (winner_score >= 0)
    if "draw" in fields:
        flags = fields["draw"].parsed(
            lambda t: 1 if DRAWS.fullmatch(t.lower()) else flag_in(t), "i1"
        )
        drawn |= flags == 1
    if "outcome" in fields:
        drawn |= fields["outcome"].parsed(lambda text: bool(DRAWS.fullmatch(text.lower())), "?")
    return np.where(drawn, DRAW, HOME).astype("i1")


def _from_flags(fields: Fields) -> Array:
    """A column for each outcome. Where none is set, the outcome is the one with no column."""
    stated = np.full(fields.count, MISSING, "i1")
    rest = AWAY if "away_win" not in fields else DRAW if "draw" not in fields else MISSING
    stated[~fields["home_win"].parsed(is_blank, "?")] = rest
    for field, outcome in (("home_win", HOME), ("away_win", AWAY), ("draw", DRAW)):
        if field in fields:
            flags = fields[field].parsed(flag_in, "i1")
            fields.refuse_cells(flags == UNREADABLE, field, "true or false.")
            stated[flags == 1] = outcome
    return stated


def _require_fixtures(fields: Fields) -> None:
    """A file with no results is a list of fixtures, unless a column was missed."""
    samples = [
        cells
        for name, cells in fields.unused.items()
        if not re.search("round|week|day", name.lower())
    ]
    counts = sum(all(count_in(c, 999) != UNREADABLE for c in cells) for cells in samples)
    no_clocks = ([c for c in cells if not re.fullmatch(r"\d\d?:\d\d", c)] for cells in samples)
    endings = any(
        any(score_in(cell, 999).home >= 0 for cell in cells)
        or set(cells) <= {*fields["home"].texts, *fields["away"].texts, "H", "D", "A", "draw"}
        for cells in no_clocks
        if cells
    )
    if counts > 1 or endings or (samples and "played_at" not in fields):
        what = "the scores or the winner"
        example = f"{_NO_SCORES}. For a list of fixtures, pass --column score="
        if not {"score", "outcome"} & fields.layout.mapped:
            raise unrecognised(fields.grid.name, fields.grid.header, what, example)
