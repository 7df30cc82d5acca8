"""The times when two names both played, in different sources.

The search starts from names that are equal or alike, and spreads through their opponents. So two
leagues that share no name are never compared, whatever their dates and scores.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from stream.accel.compiled import Array
from stream.events.times import DAY, HOUR
from stream.resolve.groups import SHOW_OVERLAP
from stream.resolve.spellings.likeness import alike_pairs

PAIR = ("one", "other")
_BUSIEST_DAY = 8
"""A team with more matches in a day has some score in common with anyone."""
_AGREEING_FOR_A_CLASH = 4
"""A pair with fewer is not followed to its opponents."""
_MOST_PARTNERS = 3
_MOST_ROUNDS = 20

col = pl.col


def appearances_in(matches: Array) -> pl.DataFrame:
    """Each match twice, as each of its teams saw it."""

    def both(one: str, other: str) -> Array:
        return np.concatenate([matches[one], matches[other]])

    return pl.DataFrame(
        {
            "team": both("home", "away"),
            "opponent": both("away", "home"),
            "scored": both("home_score", "away_score"),
            "conceded": both("away_score", "home_score"),
            **{name: both(name, name) for name in ("source", "played_at", "timed")},
        }
    ).with_columns(day=col("played_at") // DAY, at=pl.int_range(pl.len()))


class Coincidences:
    """`partial` has the teams that some source never names."""

    def __init__(self, played: pl.DataFrame, partial: pl.Series, within_hours: float) -> None:
        self._played = played.filter(pl.len().over("team", "source", "day") <= _BUSIEST_DAY)
        self._partial, self._within = partial.implode(), int(within_hours * HOUR)

    def alike(self, names: Sequence[str]) -> pl.DataFrame:
        teams = self._played["team"].unique().sort().to_list()
        pairs = sorted({*alike_pairs({team: names[team] for team in teams})})
        frame = pl.DataFrame(pairs, dict.fromkeys(PAIR, pl.Int32), orient="row")
        return frame.filter(pl.any_horizontal(col(PAIR).is_in(self._partial)))

    def spreading_from(self, alike: pl.DataFrame) -> pl.DataFrame:
        """A row for each two appearances, near in time, of each pair that may be one team."""
        meeting_strangers = self._played.filter(col("opponent").is_in(self._partial))
        shared = self._near(meeting_strangers.with_columns(one="team", other="team"))
        tried = pairs = pl.concat([alike, self._opponents(shared)]).unique()
        found = [shared.with_columns(promising=False).clear()]
        columns = found[0].columns
        while len(pairs) and len(found) <= _MOST_ROUNDS:
            own = pairs.join(self._played.with_columns(one="team"), "one")
            near = self._near(own.select(*self._played.columns, *PAIR))
            near = near.join(_tallies(near), PAIR)
            needed = pl.max_horizontal(SHOW_OVERLAP, _AGREEING_FOR_A_CLASH * col("clashing"))
            found.append(near.with_columns(promising=col("agreeing") >= needed).select(columns))
            promising = found[-1].filter("promising")
            pairs = self._opponents(promising).join(tried, PAIR, "anti")
            tried = pl.concat([tried, pairs])
        return pl.concat(found)

    def _near(self, own: pl.DataFrame) -> pl.DataFrame:
        """Beside `one`'s appearances, those of `other` from another source, ending in `_2`."""
        on_days = pl.concat(own.with_columns(on=col("day") + shift) for shift in (-1, 0, 1))
        theirs = self._played.select(pl.all().name.suffix("_2"), other="team", on="day")
        is_close = (
            pl.when(col("timed") & col("timed_2"))
            .then((col("played_at") - col("played_at_2")).abs() <= self._within)
            .otherwise(col("day") == col("day_2"))
        )
        # A time may fall on the other's bare date only in another zone.
        may_be_close = col("timed") != col("timed_2")
        agree = (col("scored") == col("scored_2")) & (col("conceded") == col("conceded_2"))
        return (
            on_days.join(theirs, ["other", "on"])
            .filter(col("source") != col("source_2"), is_close | may_be_close)
            .with_columns(close=is_close, agree=agree)
        )

    def _opponents(self, near: pl.DataFrame) -> pl.DataFrame:
        """The pairs of names that would be one team, if these were the same matches."""
        pairs = (
            near.filter("agree")
            .filter(pl.struct(*PAIR, "at", "source_2").is_unique())
            .select(in_order("opponent", "opponent_2"))
            .filter(col("one") != col("other"), pl.any_horizontal(col(PAIR).is_in(self._partial)))
            .group_by(PAIR)
            .len()
            .sort("len", *PAIR, descending=True)
        )
        best = (pl.int_range(pl.len()).over(side) < _MOST_PARTNERS for side in PAIR)
        return pairs.filter(*best).select(PAIR)


def _tallies(near: pl.DataFrame) -> pl.DataFrame:
    """Of the pairs that agree more often than they clash."""
    each = near.group_by(*PAIR, "at").agg(col("agree", "close").any())
    tallies = each.group_by(PAIR).agg(
        agreeing=col("agree").sum(), clashing=(col("close") & ~col("agree")).sum()
    )
    return tallies.filter(col("agreeing") > col("clashing"))


def in_order(one: str, other: str, names: tuple[str, str] = PAIR) -> list[pl.Expr]:
    return [
        pl.min_horizontal(one, other).alias(names[0]),
        pl.max_horizontal(one, other).alias(names[1]),
    ]
