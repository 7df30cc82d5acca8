"""A file that is published under another name is still the same source."""

import polars as pl

from stream.events.times import DAY
from stream.publishing.versions import REPORT

_MEETING = ("played_at", "home", "away")


def with_lasting_sources(rows: pl.DataFrame, last: pl.DataFrame) -> pl.DataFrame:
    """Gives each row the source label that its id was last published under, if no row claims it."""
    if (
        last.is_empty()
        or rows["source"].n_unique() == 1 == pl.concat([rows["source"], last["source"]]).n_unique()
    ):
        return rows
    unclaimed = last.join(rows, REPORT, "anti", maintain_order="left")
    free = unclaimed.select(REPORT).unique(REPORT[:2], keep="last", maintain_order=True)
    strays = rows.with_row_index("at").join(last, REPORT, "anti", maintain_order="left")
    strays = strays.join(free.rename({"source": "was"}), REPORT[:2], "left", maintain_order="left")
    # A mended row has kept an id that is not made from it, so its time and teams must find it.
    renamed = strays.select("pool", "source", "was").drop_nulls().unique()
    mended = unclaimed.select(*_MEETING, "pool", was="source").join(renamed, ["pool", "was"])
    on = [*_MEETING, "pool", "source"]
    strays = strays.join(mended.unique(on), on, "left", suffix="_mended", maintain_order="left")
    by_meeting = pl.when(pl.col("key").is_not_null()).then("was_mended")
    strays = strays.with_columns(pl.col("was").fill_null(by_meeting))
    is_first = pl.struct(REPORT[:2]).is_first_distinct()
    # A second game that day must follow the first, or the two would look like two sources' reports.
    day = pl.col("played_at") // DAY
    teams = pl.min_horizontal("home", "away"), pl.max_horizontal("home", "away")
    meeting = pl.struct("pool", "source", day, teams[0].alias("one"), teams[1].alias("other"))
    was = pl.when(is_first).then("was")
    strays = (
        strays.with_columns(was)
        .with_columns(
            pl.when(is_first).then(pl.col("was").fill_null(pl.col("was").max().over(meeting)))
        )
        .drop_nulls("was")
    )
    if strays.is_empty():
        return rows
    return rows.with_columns(rows["source"].clone().scatter(strays["at"], strays["was"]))
