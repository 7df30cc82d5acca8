"""Which row of an edited file is which, when the same teams meet more than once.

Ids count meetings, so removing the first would otherwise hand its id, and any repair made to it,
to the second.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import count
from typing import NamedTuple

import polars as pl

from stream.columns.entries import UNDATED_SEQUENCES, VOID
from stream.files.records import CONTENT, SIDES
from stream.publishing.versions import REPORT

_KEY = ("pool", "source", "key")
_RUN = 12
"""This many equal rows show that two versions of a file are back in step."""


class Row(NamedTuple):
    key: Hashable
    content: Hashable


def with_lasting_ids(rows: pl.DataFrame, last: pl.DataFrame) -> pl.DataFrame:
    """Gives each row whose id we made the id that it was last published under."""
    if last.is_empty() or not rows["key"].count():
        return rows
    content = pl.struct(name for name in CONTENT if name != "played_at").hash()
    new = rows.with_row_index("at").filter(pl.col("key").is_not_null())
    new = new.select(
        "at", *REPORT, "key", "dated", meeting=_meeting(pl.col("dated")), content=content
    )
    # A mended row keeps its first id, so it is a row's date and names that say what its key is.
    was_dated = ~pl.col("sequence").is_between(*UNDATED_SEQUENCES) | new["dated"].all()
    old = (
        last.filter(pl.col("kind") != VOID)
        .join(rows.filter(pl.col("key").is_null()), REPORT, "anti")
        .sort("played_at", "sequence", "match_id")
        .select(*REPORT, meeting=_meeting(was_dated), content=content)
        .join(
            new.select(*_KEY, "dated", "meeting").unique(),
            [*_KEY[:2], "meeting"],
            maintain_order="left",
        )
    )
    in_doubt = _keys_in_doubt(old, new)
    olds, news = (
        frame.join(in_doubt, _KEY, "semi", maintain_order="left").partition_by(
            "pool", "source", "dated", as_dict=True
        )
        for frame in (old, new)
    )
    ids, mended = (
        rows["match_id"].clone(),
        old.filter(~pl.col("match_id").str.starts_with(pl.col("key"))),
    )
    for group, after in news.items():
        before = olds.get(group, old.clear())
        own = mended.filter(pool=group[0], source=group[1])["match_id"]
        same = ["match_id", "content"]
        if len(own) or not before.select(same).equals(after.select(same).head(len(before))):
            ids.scatter(after["at"], _ids_for(before, after, own))
    return rows.with_columns(match_id=ids)


def _meeting(dated: pl.Expr) -> pl.Expr:
    """A hash of what an id is made from."""
    players = pl.col("sides").str.replace_all(r',"(place|score)":[^,}]*|,"shares":\[[^]]*\]', "")
    return pl.struct(pl.when(dated).then("played_at").alias("time"), *SIDES, players).hash()


def _keys_in_doubt(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """Those of all undated rows; and of changed rows that share a key, or want another's id."""
    shared = [f.filter(pl.col("key") != pl.col("match_id")).select(_KEY) for f in (old, new)]
    mended = old.filter(~pl.col("match_id").str.starts_with(pl.col("key")))
    shared.append(new.join(mended, REPORT, "semi").select(_KEY))
    undated = new.filter(~pl.col("dated")).select(_KEY)
    # A row has also changed if its id now comes at another place among those of its key.
    old, new = (
        frame.join(pl.concat(shared), _KEY, "semi", maintain_order="left").with_columns(
            place=pl.int_range(pl.len()).over(_KEY)
        )
        for frame in (old, new)
    )
    same = [*REPORT, "key", "content", "place"]
    changed = (a.join(b, same, "anti").select(_KEY) for a, b in ((old, new), (new, old)))
    return pl.concat([*changed, undated])


def _ids_for(old: pl.DataFrame, new: pl.DataFrame, mended: pl.Series) -> list[str]:
    rows = ([*map(Row._make, frame.select("key", "content").iter_rows())] for frame in (old, new))
    pairs = align(*rows, keys_have_times=new["dated"][0])
    old_ids = old["match_id"].to_list()
    taken = {*old_ids, *mended}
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
