"""Rows whose date, or one of whose names, was mended: one goes, and one comes in its place."""

import polars as pl

from stream.columns.entries import VOID
from stream.files.records import CONTENT, SIDES
from stream.publishing.versions import REPORT

_SOURCE = ("pool", "source")
_TEXTS_AND_THE_REST = r'"(?:[^"\\]|\\.)*"|[^"]+'
_DATE = 0

col = pl.col
_KEPT_BEFORE = col("kept").cum_sum().over(_SOURCE).alias("kept_before")


def with_mended_ids(rows: pl.DataFrame, last: pl.DataFrame) -> pl.DataFrame:
    """Gives each such row the id of the one that went, so that it is sent as a correction.

    Both are in match order. A wrong guess would lose a match, so any doubt leaves both rows be.
    """
    last = last.filter(col("kind") != VOID)
    if last.is_empty() or not rows["key"].count():
        return rows
    new = _marked(rows.with_row_index("at"), last)
    if new["kept"].all():
        return rows
    # A file may have been renamed as well, and its other rows show whose it is.
    whose = col("source").filter("kept").first().over("pool", "file")
    is_known = col("kept").any().over(_SOURCE)
    new = new.with_columns(source=pl.when(is_known).then("source").otherwise(whose))
    new = new.with_columns(_KEPT_BEFORE)
    old = _marked(last.sort("played_at", "sequence", "match_id").with_row_index("at"), rows)
    old = old.with_columns(_KEPT_BEFORE)
    listed = new.group_by(_SOURCE).agg(
        col("dated").all(),
        first=col("played_at").min(),
        last=col("played_at").max(),
        end=col("index").filter("kept").max(),
    )
    gone = old.filter(~col("kept"), 2 * col("kept").sum().over(_SOURCE) > pl.len().over(_SOURCE))
    gone = gone.join(listed, _SOURCE).filter(
        ~col("dated") | col("played_at").is_between("first", "last")
    )
    if gone.is_empty():
        return rows
    came = new.filter(~col("kept"), col("key").is_not_null())
    pairs = _variants(gone).join(_variants(came), [*_SOURCE, "field", "rest"], suffix="_new")
    # A feed of the latest matches loses its first row as it gains a last, and they may be alike.
    slides = (col("field") == _DATE) & (col("kept_before") == 0) & (col("index") > col("end"))
    stays_put = col("kept_before") == col("kept_before_new")
    pairs = pairs.filter(
        col("at").is_unique(),
        col("at_new").is_unique(),
        pl.when("dated").then(~slides).otherwise(stays_put),
    )
    if pairs.is_empty():
        return rows
    return rows.with_columns(
        rows[name].clone().scatter(pairs["at_new"], pairs[name]) for name in ("match_id", "source")
    )


def _marked(frame: pl.DataFrame, other: pl.DataFrame) -> pl.DataFrame:
    both = other.select(*REPORT, kept=True)
    frame = frame.join(both, REPORT, "left", maintain_order="left")
    return frame.with_columns(col("kept").is_not_null())


def _variants(frame: pl.DataFrame) -> pl.DataFrame:
    """Each row once for its date and once for each name, with a hash of all the `rest`."""
    date = pl.when("dated").then("played_at").otherwise(0).cast(pl.String)
    names = (
        pl.when(col("sides") == "")
        .then(pl.concat_list('"' + col(side) for side in SIDES))
        .otherwise(col("sides").str.extract_all(_TEXTS_AND_THE_REST))
    )
    others = [name for name in CONTENT if name not in ("played_at", "sides", *SIDES)]
    own = pl.struct("field", "text").hash()
    return (
        frame.with_columns(text=pl.concat_list(date, names), rest=pl.struct(others).hash())
        .drop(CONTENT)
        .explode("text")
        .with_columns(field=pl.int_range(pl.len()).over("at"))
        .with_columns(own=own)
        .with_columns(rest=col("rest").xor(col("own").bitwise_xor().over("at")).xor(col("own")))
        .filter((col("field") == _DATE) | col("text").str.starts_with('"'))
    )
