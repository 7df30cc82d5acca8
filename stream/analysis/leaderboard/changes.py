"""Each match's forecast and what it moved, in columns."""

from collections.abc import Mapping

import numpy as np

from stream.accel.compiled import Array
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
