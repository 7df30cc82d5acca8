"""Which row of an edited file is which, when the same teams meet more than once.

Ids count meetings, so removing the first would otherwise hand its id, and any repair made to it,
to the second.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import count
from typing import NamedTuple

import polars as pl

from stream.columns.entries import VOID
from stream.files.records import CONTENT
from stream.publishing.versions import REPORT

_RUN = 12
"""This many equal rows show that two versions of a file are back in step."""


class Row(NamedTuple):
    key: Hashable
    content: Hashable


def with_lasting_ids(rows: pl.DataFrame, last: pl.DataFrame) -> pl.DataFrame:
    """Gives each row whose id we made the id that it was last published under."""
    if last.is_empty() or not rows["key"].count():
        return rows
    keys = rows.select("pool", "source", "key", "dated").drop_nulls().unique()
    last = last.filter(pl.col("kind") != VOID).sort("played_at", "sequence", "match_id")
    is_key = pl.col("match_id").is_in(keys["key"].implode())
    key = pl.when(is_key).then("match_id").otherwise(pl.col("match_id").str.replace(r"/\d+$", ""))
    last = last.with_columns(key=key).join(keys, ["pool", "source", "key"], maintain_order="left")
    repeated = pl.concat(
        frame.filter((pl.col("key") != pl.col("match_id")) | ~pl.col("dated")).select(
            "pool", "source", "key"
        )
        for frame in (rows, last)
    ).drop_nulls()
    content = pl.struct(name for name in CONTENT if name != "played_at").hash()
    old, new = (
        frame.with_row_index("at")
        .join(repeated, ["pool", "source", "key"], "semi", maintain_order="left")
        .select("at", *REPORT, "key", "dated", content=content)
        .partition_by("pool", "source", "dated", as_dict=True)
        for frame in (last, rows)
    )
    ids = rows["match_id"].clone()
    for group in old.keys() & new.keys():
        before, after = (side[group].select("match_id", "content") for side in (old, new))
        if not before.equals(after.head(len(before))):
            ids.scatter(new[group]["at"], _ids_for(old[group], new[group]))
    return rows.with_columns(match_id=ids)


def _ids_for(old: pl.DataFrame, new: pl.DataFrame) -> list[str]:
    rows = ([*map(Row._make, frame.select("key", "content").iter_rows())] for frame in (old, new))
    pairs = align(*rows, keys_have_times=new["dated"][0])
    old_ids = old["match_id"].to_list()
    taken = set(old_ids)
    meetings = defaultdict[str, Iterable[int]](lambda: count(1))

    def unused(key: str) -> str:
        ids = (key if meeting == 1 else f"{key}/{meeting}" for meeting in meetings[key])
        return next(match_id for match_id in ids if match_id not in taken)

    return [old_ids[pairs[at]] if at in pairs else unused(k) for at, k in enumerate(new["key"])]


def align(old: Sequence[Row], new: Sequence[Row], *, keys_have_times: bool) -> dict[int, int]:
    """For each new row that was there before, perhaps edited, its old place."""
    pairs: dict[int, int] = {}

    def pair_up(olds: Iterable[int], news: Iterable[int], by: Callable[[Row], Hashable]) -> None:
        waiting = defaultdict[Hashable, deque[int]](deque)
        for at in olds:
            if at not in paired:
                waiting[by(old[at])].append(at)
        for at in news:
            if at not in pairs and (queue := waiting.get(by(new[at]))):
                pairs[at] = queue.popleft()
                paired.add(pairs[at])

    paired: set[int] = set()
    i = j = 0
    while i < len(old) and j < len(new):
        if old[i] == new[j]:
            pairs[j] = i
            paired.add(i)
            i, j = i + 1, j + 1
            continue
        olds, news = _stretches_that_differ(old, new, i, j)
        i, j = olds.stop, news.stop
        if [old[at].key for at in olds] != [new[at].key for at in news]:
            # Rows came or went. What is the same at the far end is the same row.
            while olds and news and old[olds[-1]] == new[news[-1]]:
                pair_up(olds[-1:], news[-1:], lambda row: row)
                olds, news = olds[:-1], news[:-1]
            pair_up(olds, news, lambda row: row)
        pair_up(olds, news, lambda row: row.key)
    pair_up(range(len(old)), range(len(new)), lambda row: row)  # Moved.
    if keys_have_times:
        pair_up(range(len(old)), range(len(new)), lambda row: row.key)
    return pairs


def _stretches_that_differ(
    old: Sequence[Row], new: Sequence[Row], i: int, j: int
) -> tuple[range, range]:
    """From two places that differ, up to the nearest run that both versions have."""
    old_runs: dict[tuple[Row, ...], int] = {}
    new_runs: dict[tuple[Row, ...], int] = {}
    for step in range(max(len(old) - i, len(new) - j) - _RUN + 1):
        old_run, new_run = (
            tuple(r[at + step : at + step + _RUN]) for r, at in ((old, i), (new, j))
        )
        if len(old_run) == _RUN:
            old_runs.setdefault(old_run, i + step)
        if len(new_run) == _RUN:
            new_runs.setdefault(new_run, j + step)
        for run in (old_run, new_run):
            if run in old_runs and run in new_runs:
                return range(i, old_runs[run]), range(j, new_runs[run])
    return range(i, len(old)), range(j, len(new))
