"""How to ask for each feature through each interface, on each kind of results."""

import shlex
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import stream

TEAMS = [f"Football Club {number}" for number in range(8)]
PLAYERS = [f"Player {number}" for number in range(10)]
HOME, AWAY = TEAMS[:2]
SIDES = [",".join(PLAYERS[:5]), ",".join(PLAYERS[5:])]
MATCH = {"home": HOME, "away": AWAY}


class Feature(NamedTuple):
    library: Callable[[object], object]
    command: list[str]
    path: str
    """Under `/api/`."""
    query: dict


def _feature(function: Callable, command: str, path: str, query=None, **options) -> Feature:
    """The query is the library's options, unless it is given."""
    query = options if query is None else query
    return Feature(partial(function, **options), shlex.split(command), path, query)


_PREDICT = f"predict --home '{HOME}' --away '{AWAY}'"
OF_PAIRS = {
    "`replay`": _feature(stream.replay, "replay", "table"),
    "`predict`": _feature(stream.predict, _PREDICT, "forecast", **MATCH),
    "`predict` in play": _feature(
        stream.predict,
        f"{_PREDICT} --minute 70 --score 2-0",
        "forecast",
        **MATCH,
        minute=70,
        score="2-0",
    ),
    "`explain`": _feature(stream.explain, f"explain --team '{HOME}'", "explain", team=HOME),
    "`backtest`": _feature(stream.backtest, "backtest", "backtest"),
    "`simulate`": _feature(
        stream.simulate,
        f"simulate --knockout '{','.join(TEAMS)}'",
        "jobs/simulation",
        knockout=TEAMS,
    ),
    "`value`": _feature(stream.value, "value --by competition", "jobs/valuation", by="competition"),
    "`pair`": _feature(stream.pair, "pair --rematches", "pair", rematches=True),
    "Leaderboard": _feature(stream.leaderboard, "replay --model bradley-terry", "leaderboard"),
    "`matrix`": _feature(stream.win_matrix, "matrix", "matrix"),
    "Informative pairs": _feature(
        stream.informative_pairs, "pair --informative 10", "informative-pairs", count=10
    ),
}
OF_TWO_FEEDS = {
    "`replay` of two feeds": _feature(stream.replay, "replay", "table"),
    "`sources`": _feature(stream.sources, "sources", "sources"),
    "`disputes`": _feature(stream.disputes, "disputes", "disputes"),
    "`value` of two feeds": _feature(
        stream.value, "value --by source", "jobs/valuation", by="source"
    ),
}
OF_SIDES = {
    "`replay` of five v five": _feature(stream.replay, "replay", "table"),
    "`predict` sides": _feature(
        stream.predict_sides,
        f"predict --side '{SIDES[0]}' --side '{SIDES[1]}'",
        "forecast/sides",
        {"side": SIDES},
        sides=[PLAYERS[:5], PLAYERS[5:]],
    ),
    "`balance`": _feature(
        stream.balance,
        f"balance --players '{','.join(PLAYERS)}'",
        "balance",
        {"players": ",".join(PLAYERS)},
        players=PLAYERS,
    ),
}
