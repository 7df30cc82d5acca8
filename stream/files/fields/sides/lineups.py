"""Entrants as the lineups that models read."""

import numpy as np
import polars as pl

from stream.accel.compiled import Array
from stream.columns.matches import AWAY, HOME, MISSING, UNPLAYED
from stream.columns.participants import PARTICIPANT, Lineups

_LOSSES = np.array([AWAY, HOME])
"""The outcome in which each side loses."""
_ROWS_IN_CACHE = 8_192


def lineups_of(
    entrants: pl.DataFrame, values: dict[str, Array], swapped: Array, kept: Array | None
) -> tuple[Array, Lineups | None]:
    """Each match's lineup, which is 0 for one player against another. `values` are of MATCH."""
    count = len(values["outcome"])
    sizes = np.bincount(entrants["match"].to_numpy(), minlength=count)
    needs_one = sizes > 2
    if kept is not None:
        needs_one &= np.isin(np.arange(count), kept)
    if not needs_one.any():
        return np.zeros(count, "i4"), None
    if not needs_one.all():
        entrants = entrants.filter(needs_one[entrants["match"].to_numpy()])
    if swapped.any():
        is_swapped = pl.lit(pl.Series(swapped[entrants["match"].to_numpy()]))
        side = pl.when(is_swapped).then(1 - pl.col("side")).otherwise("side")
        entrants = entrants.with_columns(side=side).sort("match", "side", "team")
    match, side_of = entrants["match"].to_numpy(), entrants["side"].to_numpy()
    if by_player := "place" in entrants:
        places, scores = entrants["place"].to_numpy(), entrants["score"].to_numpy()
    else:
        outcome = values["outcome"]
        places = np.where(outcome[:, None] == UNPLAYED, MISSING, 1 + (outcome[:, None] == _LOSSES))
        scores = np.column_stack([values["home_score"], values["away_score"]])
        places, scores = places.ravel(), np.where(scores < 0, np.nan, scores).ravel()
    team = entrants["team"].to_numpy()
    share = entrants["share"].to_numpy() if "share" in entrants else np.broadcast_to(1.0, len(team))
    participants = np.empty(len(team), PARTICIPANT)
    # A block at a time, since each field's pass would otherwise fetch every row again.
    for start in range(0, len(team), _ROWS_IN_CACHE):
        rows = slice(start, start + _ROWS_IN_CACHE)
        at = rows if by_player else 2 * match[rows].astype(np.intp) + side_of[rows]
        columns = (team[rows], side_of[rows], places[at], team[rows], scores[at], share[rows])
        for name, column in zip(PARTICIPANT.names or (), columns, strict=True):
            participants[name][rows] = column
    bounds = np.concatenate([[0, 0], np.cumsum(sizes[needs_one])]).astype("i8")
    return (np.cumsum(needs_one) * needs_one).astype("i4"), Lineups(participants, bounds)
