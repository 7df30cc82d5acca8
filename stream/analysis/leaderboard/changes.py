"""Each match's forecast and what it moved, in columns."""

from collections.abc import Mapping

import numpy as np

from stream.accel.compiled import Array, kernel
from stream.ledger.history import History
from stream.models.contract import MOVEMENTS, PROBABILITIES, nth, traced_step
from stream.models.registry import MODELS

FIELDS = (*MOVEMENTS, "expected", *PROBABILITIES)


def expected_scores(forecasts: Mapping[str, Array]) -> Array:
    """The home side's chance, with a draw as a half: the model's own figure if it has one."""
    if "expected" in forecasts:
        return forecasts["expected"]
    expected: Array = forecasts["p_home"] + forecasts["p_draw"] / 2
    return expected


def change_columns(history: History, model: str) -> dict[str, Array]:
    """Written straight to columns: a record for each match would double the time and memory."""
    chosen, settings, matches = MODELS[model], history.settings[model], history.matches
    traced = chosen.trace.names or ()
    names = [name for name in FIELDS if name in traced]
    numbers = np.empty((len(names), len(matches)))
    _fill_columns(
        chosen.pack(settings),
        chosen.new_pools(settings),
        chosen.new_teams(settings, history.teams),
        matches,
        chosen.terms(settings, matches, history),
        np.zeros(1, chosen.trace),
        np.array([traced.index(name) for name in names], "u8"),
        numbers,
    )
    columns = dict(zip(names, numbers, strict=True))
    columns["expected"] = expected_scores(columns)
    return {name: columns[name] for name in FIELDS}


@kernel
def _fill_columns(
    settings: Array,
    pool: Array,
    teams: Array,
    matches: Array,
    terms: Array,
    trace: Array,
    sources: Array,
    columns: Array,
) -> None:
    numbers = trace.view(np.float64)
    for i in range(len(matches)):
        match = matches[i]
        home, away = teams[match.home], teams[match.away]
        traced_step(settings[0], pool[0], home, away, match, nth(terms, i), trace[0])
        for column in range(len(sources)):
            columns[column, i] = numbers[sources[column]]
