"""An id and a sequence for each row that has none."""

import hashlib
from typing import NamedTuple

import numpy as np
import polars as pl

from stream.accel.compiled import Array, kernel
from stream.columns.participants import Lineups, spans_of
from stream.events.limits import MAX_NAME_LENGTH
from stream.events.times import format_time
from stream.files.formats.grid import in_parallel

SPACING = 1_000
"""Between sequences, so that a row can be put in later without renumbering its neighbours."""
OPENING = 10**12
"""Added at a file's first time, where another file may have left off."""
_LONGEST_KEY = MAX_NAME_LENGTH - 12
_ROWS_A_BLOCK = 1 << 15


class _Part(NamedTuple):
    """A piece of every row's id."""

    texts: pl.Series
    codes: Array


def keys_of(
    matches: Array, teams: list[str], undated_source: str | None, lineups: Lineups | None
) -> pl.Series:
    """What a row's id is made of: its time, or the source if it has none, and its teams."""
    return _shortened(_joined(_key_parts(matches, teams, undated_source, lineups)))


def ids_of(keys: pl.Series, scopes: Array) -> pl.Series:
    """The second meeting of the same teams at one time, within a scope, ends in /2."""
    return keys + _joined([_endings(keys.hash().to_numpy() + scopes.astype("u8"))])


def ids_in_one_file(
    matches: Array, teams: list[str], undated_source: str | None, lineups: Lineups | None
) -> pl.Series:
    """The `ids_of` their keys, written in one go unless a key may need shortening."""
    parts = _key_parts(matches, teams, undated_source, lineups)
    codes = pl.DataFrame([part.codes for part in parts], orient="col")
    endings = _endings(codes.hash_rows().to_numpy())
    if sum(part.texts.str.len_chars().to_numpy().max(initial=0) for part in parts) > _LONGEST_KEY:
        return _shortened(_joined(parts)) + _joined([endings])
    return _joined([*parts, endings])


def _key_parts(
    matches: Array, teams: list[str], undated_source: str | None, lineups: Lineups | None
) -> list[_Part]:
    names = "/" + pl.Series(teams, dtype=pl.String).str.replace_many(["%", "/"], ["%25", "%2F"])
    home, away = (matches[side].astype("u4") for side in ("home", "away"))
    if lineups and len(sided := np.flatnonzero(matches["lineup"])):
        for codes, texts in zip(
            (home, away), _sides(matches["lineup"][sided], names, lineups), strict=True
        ):
            codes[sided] = len(names) + texts.rank("dense").to_numpy() - 1
            names = pl.concat([names, texts.unique().sort()])
    if undated_source is not None:
        return [_Part(undated_source + names, home), _Part(names, away)]
    times, codes = np.unique(matches["played_at"], return_inverse=True)
    return [_Part(time_texts(times), codes.astype("u4")), _Part(names, home), _Part(names, away)]


def _sides(numbers: Array, names: pl.Series, lineups: Lineups) -> tuple[pl.Series, pl.Series]:
    """The first side and the rest, as in "/Ana+Ben" and "/Cleo+Dev"."""
    indices, sizes = spans_of(lineups, numbers)
    team, side = (lineups.participants[field][indices] for field in ("team", "side"))
    own = names.str.replace_all("+", "%2B", literal=True).gather(team)
    frame = pl.DataFrame({"match": np.arange(len(sizes)).repeat(sizes), "side": side, "name": own})
    name = (
        pl.when(pl.col("side").diff() == 0)
        .then("+" + pl.col("name").str.slice(1))
        .otherwise("name")
    )
    frame = frame.with_columns(name=name)
    first, rest = (
        frame.filter(part)
        .group_by("match", maintain_order=True)
        .agg(pl.col("name").str.join())["name"]
        for part in (side == 0, side > 0)
    )
    return first, rest


def _joined(parts: list[_Part]) -> pl.Series:
    """A block at a time, so that no part is spelt out for all the rows."""

    def block(start: int) -> pl.Series:
        rows = slice(start, start + _ROWS_A_BLOCK)
        texts = [pl.lit(part.texts.gather(pl.Series(part.codes[rows]))) for part in parts]
        return pl.select(pl.concat_str(texts).alias("id")).to_series()

    count = len(parts[0].codes)
    blocks: list[pl.Series] = in_parallel(block, range(0, count or 1, _ROWS_A_BLOCK), count)
    return pl.concat(blocks, rechunk=False)


def _shortened(keys: pl.Series) -> pl.Series:
    long = (keys.str.len_chars() > _LONGEST_KEY).arg_true()
    short = [
        f"{key[: _LONGEST_KEY - 17]}~{hashlib.sha256(key.encode()).hexdigest()[:16]}"
        for key in keys.gather(long)
    ]
    return keys.scatter(long, short) if short else keys


def _repeats(hashes: Array) -> Array:
    """Counting hashes is far quicker than grouping texts, and a clash would only skip a number."""
    earlier = np.zeros(len(hashes), "u4")
    _count_earlier(hashes, np.zeros(2 << len(hashes).bit_length(), "u4"), earlier)
    return earlier


def _endings(hashes: Array) -> _Part:
    earlier = _repeats(hashes)
    numbers = pl.int_range(1, int(earlier.max(initial=0)) + 2, eager=True).cast(pl.String)
    return _Part(("/" + numbers).scatter(0, ""), earlier)


@kernel
def _count_earlier(hashes: Array, slots: Array, earlier: Array) -> None:
    """`slots` is an open hash table of the last row with each hash, counted from 1."""
    mask = len(slots) - 1
    for row in range(len(hashes)):
        at = np.int64(hashes[row]) & mask
        while slots[at] and hashes[slots[at] - 1] != hashes[row]:
            at = (at + 1) & mask
        if slots[at]:
            earlier[row] = earlier[slots[at] - 1] + 1
        slots[at] = row + 1


def sequences_of(times: Array, pools: Array) -> Array:
    """Numbers the rows that share a time, in the order given."""
    frame = pl.DataFrame({"time": times, "pool": pools})
    time = pl.col("time")
    opens = (time == time.min().over("pool")) & (time < time.max().over("pool"))
    place = pl.lit(pl.Series(_repeats(frame.hash_rows().to_numpy()))).cast(pl.Int64)
    return frame.select(place * SPACING + opens.cast(pl.Int64) * OPENING).to_series().to_numpy()


def time_texts(times: Array) -> pl.Series:
    """As `format_time` writes them."""
    if len(times) < 100:
        return pl.Series([format_time(time) for time in times.tolist()], dtype=pl.String)
    time = pl.lit(pl.Series(times)).cast(pl.Datetime("us"))
    text = time.dt.to_string("%Y-%m-%dT%H:%M:%S%.6fZ").str.replace(".000000", "", literal=True)
    return pl.select(text.str.strip_suffix("T00:00:00Z")).to_series()
