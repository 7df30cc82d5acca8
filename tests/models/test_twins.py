"""Each built-in model against a slow and obvious version of itself."""

from functools import partial

import numpy as np
import pytest
from pytest import approx

from stream.columns.matches import MISSING, SHOT_COUNTS
from stream.events.times import DAY
from stream.models.registry import MODELS
from tests.support import slow_models, slow_pairs, slow_sides
from tests.support.histories import played, rated, season
from tests.support.lineups import games, history_of


def of_singles(twin, matches):
    return twin(
        (day, [(1 + (x < y), {home: 1}), (1 + (y < x), {away: 1})])
        for home, away, x, y, _, day in matches
    )


PAIRS = {
    "elo": lambda matches: slow_models.slow_elo(match[:5] for match in matches),
    "poisson": lambda matches: slow_models.slow_poisson(match[:5] for match in matches),
    "attack-defence": slow_pairs.slow_attack_defence,
    "ordinal": slow_pairs.slow_ordinal,
    "kalman": slow_pairs.slow_kalman,
    "glicko2": slow_pairs.slow_glicko2,
    "weng-lin": partial(of_singles, slow_sides.slow_weng_lin),
    "skill": partial(of_singles, slow_sides.slow_skill),
}
SIDES = {
    "elo": slow_sides.slow_elo_of_sides,
    "weng-lin": slow_sides.slow_weng_lin,
    "skill": slow_sides.slow_skill,
}


def league(*, neutral):
    history = season(300)
    history.matches[list(SHOT_COUNTS)] = MISSING
    history.matches["neutral"] = neutral or np.arange(300) % 5 == 0
    rows = history.matches[["home", "away", "home_score", "away_score", "neutral", "played_at"]]
    return history, [(*row[:5], row[5] // DAY) for row in rows.tolist()]


def ratings(history, model, **settings):
    return dict(enumerate(rated(history, model, **settings).teams["rating"].tolist()))


@pytest.mark.parametrize("model", MODELS)
def test_a_model_of_pairs_equals_its_twin(model):
    history, matches = league(neutral=model == "skill")
    settings = {"margin_weight": 0} if model == "skill" else {}
    assert ratings(history, model, **settings) == approx(PAIRS[model](matches), 1e-6, 1e-7)


@pytest.mark.parametrize("days", [1, 30])
def test_glicko2_in_periods_equals_rating_each_period_at_its_end(days):
    history, matches = league(neutral=False)
    expected = slow_pairs.slow_glicko2(matches, days)
    assert ratings(history, "glicko2", period_days=days) == approx(expected, 1e-6)


@pytest.mark.parametrize("model", [name for name, model in MODELS.items() if model.rates_sides])
def test_a_model_of_sides_equals_its_twin_with_ties_shares_and_uneven_sides(model):
    sizes = [(2, 2), (3, 2), (1,) * 8, (2, 1, 3), (1,) * 5]
    made = games(200, sizes, step=0.4, shares=(1.0, 1.0, 0.5), crashes=0.15)
    assert ratings(history_of(made), model) == approx(SIDES[model](made), 1e-9, 1e-9)


@pytest.mark.parametrize(
    ("model", "rating", "uncertainty"),
    [
        ("poisson", 0.01, None),
        ("attack-defence", 0.01, None),
        ("ordinal", 0.0622, None),
        ("kalman", 0.0533, 0.287),
    ],
)
def test_the_example_that_opens_a_models_file_is_right(model, rating, uncertainty):
    winner = rated(played(("A", "B", 2, 1)), model).teams[0]
    assert winner["rating"] == approx(rating, abs=5e-5)
    assert uncertainty is None or winner["uncertainty"] == approx(uncertainty, abs=5e-4)
