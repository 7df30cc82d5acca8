"""A match's scores. Where several columns could hold them, their values decide."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from stream.accel.compiled import Array
from stream.columns.matches import AWAY, DRAW, HOME, MISSING, outcomes_of
from stream.errors import RatingsError, option
from stream.events.limits import MAX_SCORE
from stream.files.cells.dates import looks_like_a_date
from stream.files.cells.values import UNREADABLE, count_in, score_in, with_penalties
from stream.files.fields.columns import Fault, Fields
from stream.files.layouts.column_names import (
    EXTRA_TIME,
    GAMES,
    GOALS,
    HOME_AND_AWAY,
    PENALTIES,
    SCORE,
    SCORES,
    SETS,
)

_TURNED_TO_DATE = "A spreadsheet turns 3-1 into a date unless the column is formatted as text."
_KICK_OFF = re.compile(r"(0\d|1\d|2[0-3]):(00|15|30|45)")
_SLIPS = 0.02


class Scores(NamedTuple):
    home: Array
    away: Array
    shootout: Array | None = None
    measure: int = SCORE
    fields: tuple[str, ...] = ()
    faults: tuple[Fault, ...] = ()

    @property
    def given(self) -> Array:
        given: Array = (self.home >= 0) & (self.away >= 0)
        return given


def scores_of(fields: Fields, stated: Array, cell: str | None) -> Scores:
    """`cell` is a field with both scores, and `stated` what other columns say of the outcome."""
    rivals = [
        _in_two_cells(fields, *rival) for rival in fields.layout.rivals if rival.home in fields
    ]
    if not rivals and all(field in fields for field in SCORES):
        rivals = [_in_two_cells(fields, SCORE, *SCORES)]
    if cell:
        rivals.append(_in_one_cell(fields, cell, stated))
    if not rivals:
        return Scores(*np.full((2, fields.count), MISSING, "i4"))
    best = _weighed(fields, rivals, stated) if rivals[1:] else rivals[0]
    fields.faults += best.faults
    if cell and best.shootout is None:
        best = best._replace(shootout=rivals[-1].shootout)
    for field, chosen in zip(SCORES, best.fields if best.fields[1:] else (), strict=False):
        fields.alias(field, chosen)
    others = {field for rival in rivals for field in rival.fields} - {"outcome"}
    fields.drop(*others - set(SCORES if best.fields[1:] else best.fields), "margin")
    return _with_penalties(fields, _with_extra_time(fields, best))


def _weighed(fields: Fields, rivals: list[Scores], stated: Array) -> Scores:
    rivals = [r for r in rivals if r.given.sum() > np.sum(r.home == UNREADABLE)] or rivals[:1]
    decided = np.isin(stated, (HOME, AWAY))
    misfits = [decided & r.given & (outcomes_of(r.home, r.away) != stated) for r in rivals]
    rivals = _best_fitting(rivals, misfits)
    if "margin" in fields:
        margins = np.abs(fields.numbers("margin"))
        misfits = [r.given & (margins >= 0) & (np.abs(r.home - r.away) != margins) for r in rivals]
        rivals = _best_fitting(rivals, misfits)
    rivals.sort(key=lambda rival: rival.measure)
    # League points follow from the goals.
    best, *others = [r for r in rivals if not any(_are_points_for(r, o) for o in rivals)] or rivals
    for other in others:
        both = best.given & other.given
        if best.measure == other.measure == GOALS:
            differ = (best.home != other.home) | (best.away != other.away)
        else:
            differ = np.sign(best.home - best.away) * np.sign(other.home - other.away) < 0
            differ &= other.measure in (best.measure, SETS) and other.measure != GAMES
        if np.sum(differ & both) > _SLIPS * both.sum():
            choices = " or ".join(_as_option(fields, rival) for rival in (best, other))
            raise RatingsError(
                f"{fields.grid.name}: two sets of columns could be the scores, and they differ, "
                f"first at {fields.place(int(np.argmax(differ & both)))}. Pass {choices}."
            )
    return best


def _best_fitting(rivals: list[Scores], misfits: list[Array]) -> list[Scores]:
    shares = [m.sum() / max(r.given.sum(), 1) for r, m in zip(rivals, misfits, strict=True)]
    if min(shares) > 0.5:  # Then it is the other column that means something else.
        return rivals
    return [r for r, share in zip(rivals, shares, strict=True) if share <= min(shares) + _SLIPS]


def _are_points_for(points: Scores, goals: Scores) -> bool:
    both = points.given & goals.given
    outcomes = outcomes_of(goals.home[both], goals.away[both])
    return (points.fields != goals.fields and points.measure == GOALS) and any(
        np.array_equal(points.home[both], table[outcomes])
        and np.array_equal(points.away[both], table[::-1][outcomes])
        and not np.array_equal(points.home[both], goals.home[both])
        for table in np.array([[3, 1, 0], [2, 1, 0], [4, 2, 0]])
    )


def _as_option(fields: Fields, scores: Scores) -> str:
    names = SCORES if scores.fields[1:] else ("score",)
    return option("columns", dict(zip(names, map(fields.choice, scores.fields), strict=True)))


def _in_two_cells(fields: Fields, measure: int, *names: str) -> Scores:
    before = len(fields.faults)
    (home, home_penalties), (away, away_penalties) = (_counts(fields, name) for name in names)
    shootout = None
    if home_penalties is not None and away_penalties is not None:
        shootout = _shootout(home_penalties, away_penalties)
    return Scores(home, away, shootout, measure, names, _taken(fields, before))


def _taken(fields: Fields, start: int) -> tuple[Fault, ...]:
    """A reading's faults count only if it is chosen."""
    faults, fields.faults = fields.faults[start:], fields.faults[:start]
    return tuple(faults)


def _counts(fields: Fields, field: str) -> tuple[Array, Array | None]:
    """And the goals of a shoot-out, if some cells are like "1 (4)"."""
    column = fields.columns[field]
    if column.dtype.is_integer():
        whole = column.cast(pl.Int32, strict=False)
        if whole.is_between(0, MAX_SCORE).all(ignore_nulls=False):
            return whole.to_numpy(), None
    cells = fields[field]
    texts, penalties = zip(*map(with_penalties, cells.texts), strict=True)
    values = [count_in(text, MAX_SCORE) for text in texts]
    counts = cells.spread(values, "i4")
    if UNREADABLE in values:
        wanted = f"a whole number from 0 to {MAX_SCORE:,}."
        both = cells.parsed(lambda text: bool(re.fullmatch(r"\d+\s*[-–:]\s*\d+", text)), "?")
        advice = option("columns", {"score": fields.choice(field)})
        fields.refuse_cells(
            both, field, f"{wanted} If that column holds both scores, pass {advice}."
        )
        fields.refuse_cells(counts == UNREADABLE, field, wanted)
    return counts, cells.spread(penalties, "i4") if max(penalties) >= 0 else None


def _in_one_cell(fields: Fields, field: str, stated: Array) -> Scores:
    before, cells, layout = len(fields.faults), fields[field], fields.layout
    home, away, shootout = cells.parsed(lambda text: score_in(text, MAX_SCORE), "i4").T
    clocks = cells.parsed(lambda text: bool(_KICK_OFF.fullmatch(text)), "?")
    if clocks.any() and (played := ~clocks & (home >= 0)).any():
        # A list of results may give the kick-off of a match that is still to come.
        has_dashes = any(re.search(r"\d ?[-–] ?\d", text) for text in cells.texts)
        if has_dashes or np.maximum(home, away)[played].mean() < 8:
            home, away = np.where(clocks, MISSING, home), np.where(clocks, MISSING, away)
    if (unreadable := home == UNREADABLE).any():
        dates = unreadable & cells.parsed(looks_like_a_date, "?")
        fields.refuse_cells(dates, field, f"a score such as 2-1. {_TURNED_TO_DATE}")
        fields.refuse_cells(unreadable, field, "a score such as 2-1.")
    turned = np.zeros(fields.count, bool)
    if layout.winner_first:
        turned = home < away
        shootout = np.where(shootout == MISSING, MISSING, HOME)
    elif field == "reversed_score" or _is_reversed(fields, field, home - away, stated):
        turned = ~turned
        shootout = np.where(shootout == MISSING, MISSING, HOME + AWAY - shootout)
    elif layout.sides.neutral or layout.sides not in HOME_AND_AWAY:
        # A ladder may write each score with the winner's first. One such row may be a slip.
        lost = (stated == AWAY) & (home > away)
        turned = lost if lost.sum() > 1 and not (home < away).any() else turned
    home, away = np.where(turned, away, home), np.where(turned, home, away)
    return Scores(home, away, shootout, SCORE, (field,), _taken(fields, before))


def _is_reversed(fields: Fields, field: str, lead: Array, stated: Array) -> bool:
    """Where the visitors are named first, their score may be first too."""
    layout = fields.layout
    if layout.sides not in HOME_AND_AWAY or layout.columns["home"] < layout.columns["away"]:
        return False
    if field in layout.mapped or fields.grid.nested or "home_score" in fields or not lead.any():
        return False  # The keys of an object are in no order.
    says = np.sign(lead) * np.select([stated == HOME, stated == AWAY], [1, -1], 0)
    if says.any():
        return bool(says.sum() < 0)
    home, away = (option("columns", {f: fields.choice(field)}) for f in ("score", "reversed_score"))
    raise RatingsError(
        f'{fields.grid.name} names the away side first, so either score in "{fields.title(field)}" '
        f"may be its. Pass {home} if the home side's is first, or else {away}."
    )


def _pair(fields: Fields, names: tuple[str, str], cell: str) -> tuple[Array, Array] | None:
    if all(name in fields for name in names):
        home, away = (fields[n].parsed(lambda t: count_in(t, MAX_SCORE), "i4") for n in names)
    elif cell in fields:
        home, away, _ = fields[cell].parsed(lambda text: score_in(text, MAX_SCORE), "i4").T
    else:
        return None
    return home, away


def _with_extra_time(fields: Fields, scores: Scores) -> Scores:
    """Its columns hold either the score at its end, or only its own goals."""
    if not (pair := _pair(fields, EXTRA_TIME, "extra_time")):
        return scores
    home, away = pair
    played = (home >= 0) & (away >= 0) & scores.given
    if (played & ((home < scores.home) | (away < scores.away))).any():
        # Where they decided the match, the scores have them already unless those are level.
        played &= scores.home == scores.away
        home, away = scores.home + home, scores.away + away
    return scores._replace(
        home=np.where(played, home, scores.home), away=np.where(played, away, scores.away)
    )


def _with_penalties(fields: Fields, scores: Scores) -> Scores:
    if not (pair := _pair(fields, PENALTIES, "penalties")):
        return scores
    shootout = _shootout(*pair)
    taken = shootout != MISSING
    # Some feeds count the goals of the shoot-out in the score.
    home, away = scores.home - pair[0], scores.away - pair[1]
    counted = taken & scores.given & (home == away) & (home >= 0) & (np.minimum(*pair) > 0)
    level = (outcomes_of(scores.home, scores.away) == DRAW) | counted
    is_named = fields.layout.mapped & {"penalties", *PENALTIES}
    if not is_named and 2 * np.sum(taken & level) < taken.sum():
        fields.drop("penalties", *PENALTIES)  # Such as fouls, or penalties scored in play.
        return scores
    known = MISSING if scores.shootout is None else scores.shootout
    return scores._replace(
        home=np.where(counted, home, scores.home),
        away=np.where(counted, away, scores.away),
        shootout=np.where(taken, shootout, known),
    )


def _shootout(home: Array, away: Array) -> Array:
    is_decided = (home >= 0) & (away >= 0) & (home != away)
    return np.where(is_decided, outcomes_of(home, away), MISSING)
