"""Entrants as the lineups that models read."""

import numpy as np
import polars as pl

from stream.accel.compiled import Array
from stream.columns.matches import AWAY, HOME, MISSING, UNPLAYED
from stream.columns.participants import PARTICIPANT, Lineups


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
    entrants = entrants.filter(needs_one[entrants["match"].to_numpy()])
    if swapped.any():
        is_swapped = pl.lit(pl.Series(swapped[entrants["match"].to_numpy()]))
        side = pl.when(is_swapped).then(1 - pl.col("side")).otherwise("side")
        entrants = entrants.with_columns(side=side).sort("match", "side", "team")
    match, side_of = entrants["match"].to_numpy(), entrants["side"].to_numpy()
    participants = np.zeros(len(entrants), PARTICIPANT)
    participants["team"] = participants["named"] = entrants["team"].to_numpy()
    participants["side"] = side_of
    participants["share"] = entrants["share"].to_numpy() if "share" in entrants else 1.0
    if "place" in entrants:
        participants["place"] = entrants["place"].to_numpy()
        participants["score"] = entrants["score"].to_numpy()
    else:
        outcome = values["outcome"][match]
        lost = outcome == np.where(side_of == 0, AWAY, HOME)
        participants["place"] = np.where(outcome == UNPLAYED, MISSING, 1 + lost)
        score = np.where(side_of == 0, values["home_score"][match], values["away_score"][match])
        participants["score"] = np.where(score == MISSING, np.nan, score)
    bounds = np.concatenate([[0, 0], np.cumsum(sizes[needs_one])]).astype("i8")
    return (np.cumsum(needs_one) * needs_one).astype("i4"), Lineups(participants, bounds)
