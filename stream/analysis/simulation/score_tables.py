"""Each match's forecast as a table, so that one number from 0 to 1 gives its outcome and score.

Outcomes have exactly their forecast chances. Within an outcome, a score is one of STEPS evenly
spaced quantiles of the forecast's grid, from the home side's best margin to its worst. Matches
with nearly the same odds and total share those, which bounds time and memory.
"""

import numpy as np

from stream.accel.compiled import Array, Record, inline, kernel
from stream.columns.matches import AWAY, DRAW, HOME
from stream.models.scores.counts import WIDEST
from stream.models.scores.grid import fill_grid, outcome_of

STEPS = 128
ODDS = np.dtype(
    [
        ("edges", "f8", 3),  # Where each outcome starts.
        ("steps", "f8", 3),  # STEPS over its chance.
        ("shrink", "f8"),  # Brings luck plus the teams' errors back to a standard deviation of 1.
        ("lead", "f8"),  # The home side's, in those standard deviations.
        ("home_goals", "f4"),
        ("away_goals", "f4"),
        ("table", "u4"),
        ("has_scores", "u4"),
    ]
)
_MOST_TABLES = 2_048
_FINEST = 0.04  # In logits of a win, and in logs of the total twice over.


def score_tables(chances: Array, shapes: Array) -> tuple[Array, Array]:
    """ODDS for each match, and the scores by table, outcome and step. `lead` is left at 0."""
    odds = np.zeros(len(chances), ODDS)
    three_way = np.stack([chances[f"p_{outcome}"] for outcome in ("home", "draw", "away")], axis=1)
    odds["edges"][:, DRAW], odds["edges"][:, AWAY] = three_way[:, HOME], 1.0 - three_way[:, AWAY]
    odds["edges"][:, AWAY] = np.where(
        three_way[:, DRAW] > 0, odds["edges"][:, AWAY], three_way[:, HOME]
    )
    odds["steps"], odds["shrink"] = STEPS / np.maximum(three_way, 1e-12), 1.0

    logs = np.log(np.maximum(three_way, 1e-6))
    totals = np.log(np.maximum(chances["home_goals"] + chances["away_goals"], 1e-6))
    width = _FINEST
    while True:
        keys = np.round((logs[:, HOME] - logs[:, AWAY]) / width) * 1e6 + np.round(
            2 * totals / width
        )
        _, firsts, odds["table"] = np.unique(keys, return_index=True, return_inverse=True)
        if len(firsts) <= _MOST_TABLES:
            break
        width *= 2
    scores, has_scores = np.empty((len(firsts), 3, STEPS, 2), "i2"), np.empty(len(firsts), bool)
    _fill_tables(chances[firsts], shapes, scores, has_scores)
    odds["has_scores"] = has_scores[odds["table"]]
    for side in ("home_goals", "away_goals"):
        odds[side] = chances[side]
    return odds, scores


@inline
def result_at(odds: Record, scores: Array, luck: float) -> tuple[int, int, int]:
    """An outcome and two scores. Without a model of scores they are 1–0, 0–0 or 0–1."""
    outcome = np.uint64(luck >= odds.edges[DRAW]) + np.uint64(luck >= odds.edges[AWAY])
    step = np.uint64(min(int((luck - odds.edges[outcome]) * odds.steps[outcome]), STEPS - 1))
    return int(outcome), scores[odds.table, outcome, step, 0], scores[odds.table, outcome, step, 1]


@kernel
def _fill_tables(chances: Array, shapes: Array, scores: Array, has_scores: Array) -> None:
    cells = np.empty(WIDEST * WIDEST)
    for i in range(len(chances)):
        table = scores[i]
        for outcome in range(3):
            for step in range(STEPS):
                table[outcome, step, 0], table[outcome, step, 1] = outcome == HOME, outcome == AWAY
        home_low, rows, away_low, columns = fill_grid(chances[i:], shapes, cells)
        has_scores[i] = rows > 0
        sums, reached, filled = np.zeros(3), np.zeros(3), np.zeros(3, np.int64)
        for at in range(rows * columns):
            sums[outcome_of(home_low + at // columns, away_low + at % columns)] += cells[at]
        for lead in range(rows - 1, -columns, -1):
            outcome = outcome_of(home_low + lead, away_low)
            for row in range(max(lead, 0), min(rows, columns + lead)):
                reached[outcome] += cells[row * columns + row - lead]
                while filled[outcome] < STEPS and (
                    reached[outcome] * STEPS > (filled[outcome] + 0.5) * sums[outcome]
                ):
                    table[outcome, filled[outcome], 0] = home_low + row
                    table[outcome, filled[outcome], 1] = away_low + row - lead
                    filled[outcome] += 1
