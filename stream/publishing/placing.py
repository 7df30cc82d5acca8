"""Sequences that give a file's order while changing as few published ones as possible."""

from bisect import bisect_left

import numpy as np
import polars as pl

from stream.accel.compiled import Array
from stream.columns.entries import UNDATED
from stream.columns.matches import UNPLAYED
from stream.files.identity import SPACING
from stream.publishing.versions import Held


def placed(rows: pl.DataFrame, last: pl.DataFrame, held: Held) -> pl.DataFrame:
    """`last` has what was last published for each row. Both are in match order."""
    sequences, times = (rows[name].to_numpy(writable=True) for name in ("sequence", "played_at"))
    old_sequences, old_times = (last[n].fill_null(0).to_numpy() for n in ("sequence", "played_at"))
    known = last["sequence"].is_not_null().to_numpy()
    frame = rows.with_row_index("at")

    # Where files share a time, only fresh numbers give the order that a replay of them has.
    stays = known & (old_times == times)
    groups = frame.filter("dated").with_columns(
        pl.lit(pl.Series(stays & (old_sequences != sequences))).gather("at").alias("differs")
    )
    if groups["differs"].any():
        groups = groups.group_by("pool", "played_at").agg(
            "at",
            keep=pl.col("differs").any()
            & (pl.col("file").n_unique() == 1)
            & ~pl.col("has_sequence").any(),
        )
        for group in groups.filter("keep")["at"]:
            at = group.to_numpy()
            if (
                fitted := _fitted(old_sequences[at], _in_order(old_sequences[at], stays[at]))
            ) is not None:
                sequences[at] = fitted

    for (pool,), undated in (
        frame.filter(~pl.col("dated")).partition_by("pool", as_dict=True).items()
    ):
        at = undated["at"].to_numpy()
        kept = _in_order(old_sequences[at], known[at])
        fitted = _fitted(old_sequences[at], kept)
        settled = 0 if fitted is None else int(np.flatnonzero(kept)[-1]) + 1
        if fitted is not None:
            neighbour = np.maximum.accumulate(np.where(kept, np.arange(len(at)), np.argmax(kept)))
            sequences[at], times[at] = fitted, old_times[at][neighbour]
        # The rest follow everything in the pool.
        end, highest = held.end_of(pool)
        dated = rows.filter("dated", pl.col("pool") == pool, pl.col("outcome") != UNPLAYED)
        ends = [time for time in (end, dated["played_at"].max()) if isinstance(time, int)]
        times[at[settled:]] = max([*ends, *times[at[:settled]][-1:]], default=0)
        first = max(highest + SPACING, UNDATED)
        sequences[at[settled:]] = first + SPACING * np.arange(len(at) - settled)
    return rows.with_columns(sequence=sequences, played_at=times)


def _in_order(sequences: Array, known: Array) -> Array:
    """The most rows whose sequences already rise."""
    places = np.flatnonzero(known)
    if (np.diff(sequences[places]) > 0).all():
        return known
    ends: list[int] = []
    end_places: list[int] = []
    before = {}
    for place, sequence in zip(places.tolist(), sequences[places].tolist(), strict=True):
        length = bisect_left(ends, sequence)
        before[place] = end_places[length - 1] if length else -1
        ends[length : length + 1], end_places[length : length + 1] = [sequence], [place]
    kept, place = np.zeros(len(known), bool), end_places[-1]
    while place >= 0:
        kept[place], place = True, before[place]
    return kept


def _fitted(sequences: Array, kept: Array) -> Array | None:
    """Numbers the other rows between those that are kept. None if there is no room."""
    anchors = np.flatnonzero(kept)
    if not len(anchors):
        return None
    places = np.arange(len(kept))
    anchor = np.maximum(np.cumsum(kept) - 1, 0)
    steps = np.append(np.minimum(np.diff(sequences[anchors]) // np.diff(anchors), SPACING), SPACING)
    if not steps.all():
        return None
    step = np.where(places < anchors[0], SPACING, steps[anchor])
    fitted: Array = sequences[anchors][anchor] + step * (places - anchors[anchor])
    return fitted
