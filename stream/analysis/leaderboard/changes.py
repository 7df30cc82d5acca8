"""Each match's forecast and what it moved, in columns."""

from collections.abc import Mapping

import numpy as np

from stream.accel.compiled import Array
from stream.columns.matches import AWAY, HOME
from stream.columns.participants import spans_of
from stream.ledger.appearances import appearances
from stream.ledger.history import History
from stream.models.contract import MOVEMENTS, PROBABILITIES
from stream.models.loops import Rated

FIELDS = (*MOVEMENTS, "expected", *PROBABILITIES)


def expected_scores(forecasts: Mapping[str, Array]) -> Array:
    """The home side's chance, with a draw as a half: the model's own figure if it has one."""
    if "expected" in forecasts:
        return forecasts["expected"]
    expected: Array = forecasts["p_home"] + forecasts["p_draw"] / 2
    return expected


def change_columns(history: History, model: str) -> dict[str, Array]:
    """Written straight to columns: a record for each match would double the time and memory."""
    rated = Rated.cold(history.settings[model], history)
    names = [name for name in FIELDS if name != "expected" or rated.model.has_expected_score]
    columns = dict(zip(names, np.empty((len(names), len(history.matches))), strict=True))
    for part, outputs in rated.blocks(history.matches, history):
        for name, column in columns.items():
            column[part] = outputs.matches[name]
    columns["expected"] = expected_scores(columns)
    return {name: columns[name] for name in FIELDS}


def player_columns(history: History, model: str) -> dict[str, Array]:
    """A row for each team or player in each match that the model rates. Sides count from 1."""
    matches, (by_match, by_player) = history.matches, history.outputs(model)
    teams, owners = appearances(matches, history.lineups)
    in_lineup, pairs = matches["lineup"][owners] > 0, matches["lineup"] == 0
    found, outcomes = by_match[pairs], matches["outcome"][pairs]
    players = history.lineups.participants[spans_of(history.lineups, matches["lineup"])[0]]
    of_pairs: dict[str, tuple[Array, Array]] = {
        "side": (np.full(len(found), 1), np.full(len(found), 2)),
        "place": (1 + (outcomes == AWAY), 1 + (outcomes == HOME)),
        "before": (found["home_before"], found["away_before"]),
        "after": (found["home_after"], found["away_after"]),
        "p_win": (found["p_home"], found["p_away"]),
        "expected_place": (1 + found["p_away"], 1 + found["p_home"]),
    }
    of_lineups = {"side": players["side"] + 1, "place": players["place"]}
    columns = {"match": owners, "team": teams}
    for name, two in of_pairs.items():
        values = np.column_stack(two).ravel()
        column = columns[name] = np.zeros(len(teams), values.dtype)
        column[~in_lineup] = values
        if len(by_player):
            column[in_lineup] = of_lineups[name] if name in of_lineups else by_player[name]
    return columns if len(by_player) else {name: c[~in_lineup] for name, c in columns.items()}
