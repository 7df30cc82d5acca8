"""The checks that every streamed model and every preset must pass."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from msgspec import inspect
from pytest import approx

from stream.analysis.evaluate.backtest import backtest
from stream.columns.matches import (
    DRAW,
    HOME,
    MISSING,
    SHOT_COUNTS,
    UNPLAYED,
    blank_matches,
    outcomes_of,
)
from stream.events.limits import MAX_SCORE, MAX_SHOTS, MAX_WEIGHT
from stream.events.times import DAY, EARLIEST, LATEST, parse_times
from stream.ledger.standings import standings_of
from stream.models.contract import PROBABILITIES, ModelSettings
from stream.models.loops import final_teams
from stream.models.presets import PRESETS
from stream.models.registry import MODELS
from stream.models.settings import check_settings
from tests.support.events import Run, fixture, result, settings, void
from tests.support.histories import rated, season

CHOICES = [(model, None) for model in MODELS]
CHOICES += [
    (model, preset) for preset, models in PRESETS.items() for model in models if model in MODELS
]
every_choice = pytest.mark.parametrize(("model", "preset"), CHOICES)
every_model = pytest.mark.parametrize("model", MODELS)
TEAMS = ["A", "B", "C", "D"]


def assert_sound(state):
    for records in (state.outputs, state.teams, state.pool):
        assert np.isfinite(records.view("f8")).all()
    chances = np.array([state.outputs[name] for name in PROBABILITIES])
    assert ((chances >= 0) & (chances <= 1)).all()
    assert abs(chances.sum(axis=0) - 1).max() < 1e-9


def unplayed(matches):
    fixtures = matches.copy()
    fixtures[["home_score", "away_score", "shootout", *SHOT_COUNTS]] = MISSING
    fixtures["outcome"] = UNPLAYED
    return fixtures


def extreme_history(seed):
    """Runs of like matches, as a model is most easily upset by the same shock many times."""
    random = np.random.default_rng(seed)
    matches = blank_matches(30)
    matches["home"] = random.integers(4, size=30)
    matches["away"] = (matches["home"] + random.integers(1, 4, size=30)) % 4
    for column in ("home_score", "away_score"):
        matches[column] = random.choice([0, 0, 1, 2, 31, 120, MAX_SCORE], 30)
    matches["outcome"] = outcomes_of(matches["home_score"], matches["away_score"])
    bare = random.random(30) < random.choice([0, 0.3, 1])
    matches["home_score"][bare] = matches["away_score"][bare] = MISSING
    for column in SHOT_COUNTS:
        matches[column] = random.choice([MISSING, 0, 12, MAX_SHOTS], 30)
    matches["weight"] = random.choice([0, 1e-300, 1, 1, MAX_WEIGHT], 30)
    matches["shootout"] = random.choice([MISSING, 0, 2], 30)
    matches["neutral"], matches["knockout"] = random.random((2, 30)) < 0.3
    matches["played_at"] = np.sort(random.choice([EARLIEST, 0, DAY, 400 * DAY, LATEST], 30))
    return replace(season(1, teams=4), matches=matches.repeat(random.choice([1, 3, 150], 30)))


def legal_values(kind):
    match kind:
        case inspect.Metadata():
            return legal_values(kind.type)
        case inspect.FloatType():
            return st.sampled_from([kind.ge, kind.le]) | st.floats(kind.ge, kind.le)
        case inspect.IntType():
            return st.integers(kind.ge, kind.le)
        case inspect.BoolType():
            return st.booleans()
        case inspect.LiteralType():
            return st.sampled_from(kind.values)
        case inspect.DictType():
            keys = st.sampled_from(["*", "team 0"])
            return st.dictionaries(keys, legal_values(kind.value_type), max_size=2)
        case inspect.VarTupleType():
            return st.just(["*"])
    raise AssertionError(f"no strategy for {kind}")


def legal_settings(model):
    fields = inspect.type_info(MODELS[model].settings).fields
    fields = [f for f in fields if f.name not in ModelSettings.__struct_fields__]
    return st.fixed_dictionaries({}, optional={f.name: legal_values(f.type) for f in fields})


@every_choice
def test_a_forecast_is_made_before_its_result_is_known(model, preset):
    history = season(150)
    outputs = rated(history, model, preset).outputs
    fields = [name for name in outputs.dtype.names if not name.endswith("_after")]
    for count in (0, 1, 20, 149):
        earlier = rated(replace(history, matches=history.matches[:count]), model, preset)
        forecast = earlier.forecast(unplayed(history.matches[count : count + 1]), history).matches
        assert forecast[fields][0].item() == approx(outputs[fields][count].item(), abs=1e-12)


@every_choice
def test_forecasting_changes_nothing(model, preset):
    history = season(50)
    state = rated(history, model, preset)
    before = state.teams.tobytes(), state.pool.tobytes()
    state.forecast(unplayed(season(500).matches[-5:]), history)
    assert (state.teams.tobytes(), state.pool.tobytes()) == before


@every_choice
def test_the_ratings_only_pass_equals_the_forecasting_pass(model, preset):
    for history in (season(300), season(300, scores=False), season(300, mean=4, unit=7)):
        state = rated(history, model, preset)
        plain = final_teams(state.settings, history.matches, history)
        assert plain.tobytes() == state.teams.tobytes()


@every_choice
def test_stronger_teams_are_rated_higher(model, preset):
    ratings = rated(season(1500), model, preset).teams["rating"]
    assert np.corrcoef(ratings, np.arange(len(ratings)))[0, 1] > 0.85


@every_choice
def test_the_sides_are_alike_at_a_neutral_venue(model, preset):
    history = season(200)
    fixtures = unplayed(history.matches[[-1, -1]])
    fixtures["home"], fixtures["away"], fixtures["neutral"] = [0, 5], [5, 0], True
    one, other = rated(history, model, preset).forecast(fixtures, history).matches
    assert (one["p_home"], one["p_draw"]) == approx((other["p_away"], other["p_draw"]))


@every_choice
def test_a_result_of_no_weight_teaches_the_ratings_nothing(model, preset):
    history = season(40, dated=False)
    history.matches["weight"] = 0
    outputs = rated(history, model, preset).outputs
    assert (outputs["home_after"] == outputs["home_before"]).all()


@every_choice
def test_extreme_results_leave_finite_numbers_and_true_probabilities(model, preset):
    for seed in range(25):
        assert_sound(rated(extreme_history(seed), model, preset))


@every_model
@hypothesis_settings(max_examples=150)
@given(data=st.data(), seed=st.integers(0, 10_000))
def test_any_legal_settings_leave_finite_numbers_and_true_probabilities(model, data, seed):
    assert_sound(rated(extreme_history(seed), model, **data.draw(legal_settings(model))))


@every_model
@pytest.mark.parametrize(
    "sport",
    [{}, {"dated": False}, {"mean": 100, "spread": 0.03}, {"mean": 0.3, "spread": 0.5}],
    ids=["football", "undated", "basketball", "low-scoring"],
)
def test_the_defaults_beat_base_rates_at_any_scoring_level(model, sport):
    history = replace(season(3000, **sport), settings=check_settings({model: {}}))
    score = backtest(history).scores[0]
    assert score.log_loss_diff < -5 * score.log_loss_stderr


@every_model
def test_fit_is_offered_only_numeric_settings_that_exist(model):
    defaults = MODELS[model].settings()
    assert {type(getattr(defaults, name)) for name in MODELS[model].tuned} == {float}


def messy_feed(seed):
    """The clean results, and batches that reach them late, twice, corrected and voided."""
    random = np.random.default_rng(seed)

    def version(number, revision):
        home, away = random.permutation(TEAMS)[:2].tolist()
        x, y, *shots = random.integers(5, size=6).tolist()
        event = result(f"m{number}", home, away, x, y, revision=revision)
        event["played_at"] = str(np.datetime64("2020-01-01") + 30 * random.integers(30))
        event["competition"] = random.choice(["Friendly", "FIFA World Cup"])
        event["neutral"], event["knockout"] = (random.random(2) < 0.3).tolist()
        if random.random() < 0.2:
            return event | {"home_score": None, "away_score": None, "outcome": "away"}
        return event | {"stats": dict(zip(SHOT_COUNTS, shots, strict=True))}

    clean = [version(number, 1) for number in range(25)]
    mistakes = [version(number, 0) for number in range(15, 30)]
    voids = [void(f"m{number}") for number in range(25, 30)]
    events = [*clean, *clean[:5], *mistakes, *voids, fixture("next", "A", "B")]
    events = [events[index] for index in random.permutation(len(events))]
    cuts = sorted(random.integers(len(events), size=12).tolist())
    return clean, [events[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True)]


@every_choice
@pytest.mark.parametrize("seed", range(3))
def test_a_mended_live_pool_equals_a_clean_replay_now_and_in_the_past(model, preset, seed):
    chosen = settings({model: PRESETS[preset][model] if preset else {}})
    clean, batches = messy_feed(seed)
    run, history = Run([chosen], *batches), Run([chosen, *clean]).view().history()
    assert run.reasons() == []
    table = standings_of(history)
    assert run.view().standings() == table
    assert run.ratings(model) == {row.team: row.rating for row in table}
    assert run.view().rated(model).pool.tobytes() == history.rate(model).pool.tobytes()
    for until in parse_times(["2020-06-01", "2021-09-01"]):
        assert run.view().standings(until) == standings_of(history.until(until))

    last = {}
    for change in (change for event in run.published["changes"] for change in event["changes"]):
        assert last.get(change["team"], change["before"]) == change["before"]
        last[change["team"]] = change["after"]
    assert last == run.ratings(model)


def test_the_low_score_term_leaves_no_chance_negative_in_a_rout():
    assert_sound(rated(extreme_history(8), "kalman", scoring=-6, rho=1))


@pytest.mark.parametrize("model", ["elo", "ordinal", "kalman"])
def test_a_pool_with_no_draws_learns_that_and_can_learn_otherwise(model):
    history = season(8_000, scores=False)
    early = history.matches["outcome"][:4_000]
    early[early == DRAW] = HOME
    p_draw = rated(history, model).outputs["p_draw"]
    assert p_draw[3_999] < 0.01
    drawn = history.matches["outcome"][4_000:] == DRAW
    assert p_draw[-1_000:].mean() == approx(drawn.mean(), rel=0.15)
