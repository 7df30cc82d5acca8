"""Made-up feeds beside the plain one of `kafka_rig`. Each gives `count` events, from `first`."""

import numpy as np
import polars as pl

from benchmarks.kafka_rig import made_up_results

PLAYERS_IN_A_POOL = 200
_SECOND_FEED_LAG = 500


def two_feeds(first: int, count: int, pools: int) -> pl.DataFrame:
    """Two reports of each match. The second has its own id and clock, and comes a little later."""
    minutes_apart = max(1, 16 // pools)  # So that few teams meet twice within three hours.
    office = made_up_results(first // 2, count // 2, pools, minutes_apart)
    office = office.with_columns(source=pl.lit("office"))
    agency = office.with_columns(
        source=pl.lit("agency"),
        match_id="wire-" + pl.col("match_id"),
        played_at=pl.col("played_at").str.replace(":00Z", ":20Z"),
    )
    turns = np.arange(len(office))
    return pl.concat([office, agency])[np.argsort(np.append(turns, turns + _SECOND_FEED_LAG))]


def five_v_five(first: int, count: int, pools: int) -> pl.DataFrame:
    chance = np.random.default_rng(first)
    steps = chance.integers(1, PLAYERS_IN_A_POOL // 10, (count, 10))
    players = (chance.integers(PLAYERS_IN_A_POOL, size=(count, 1)) + steps.cumsum(axis=1)).T
    names = [pl.format("Player {}", pl.Series(place % PLAYERS_IN_A_POOL)) for place in players]
    sides = pl.concat_list(
        pl.struct(players=pl.concat_list(names[:5]), score="home_score"),
        pl.struct(players=pl.concat_list(names[5:]), score="away_score"),
    )
    results = made_up_results(first, count, pools)
    return results.select("type", "pool", "match_id", "played_at", sides=sides)


def scores_in_play(matches: pl.DataFrame, second: int) -> pl.DataFrame:
    """How some results stand so many seconds after half-time."""
    return matches.with_columns(type=pl.lit("live"), minute=45 + second / 60)
