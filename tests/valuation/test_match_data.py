import re
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import poisson

import stream
from stream.columns.matches import MISSING, UNPLAYED
from stream.models.registry import MODELS
from stream.models.settings import ModelSelection
from stream.valuation.data.groups import group
from stream.valuation.data.losses import new_scratch
from stream.valuation.data.replays import losses_in_lanes, losses_one_by_one, switched_off
from stream.valuation.data.trials import new_trial
from tests.valuation.samples import by_player, from_feeds, shapley_by_orders


def loss_by_replay(history, model, training, scored):
    """From the forecasts that any user of the model would get."""
    fixtures = scored.copy()
    fixtures["outcome"], fixtures["home_score"], fixtures["away_score"] = UNPLAYED, MISSING, MISSING
    rated = replace(history, matches=training).rate(model)
    if model in ("glicko2", "weng-lin"):  # As with elo, the ratings are valued, uncalibrated.
        rated.pool[:] = rated.model.new_pools(rated.settings)
    made = rated.forecast(fixtures, history).matches
    if model == "elo":
        score, expected = 1 - scored["outcome"] / 2, made["expected"]
        return -np.mean(score * np.log(expected) + (1 - score) * np.log(1 - expected))
    if not MODELS[model].scores:
        chances = [made["p_home"], made["p_draw"], made["p_away"]]
        return -np.log(np.choose(scored["outcome"], chances)).mean()
    return -sum(
        poisson.logpmf(scored[f"{side}_score"], made[f"{side}_goals"]).mean()
        for side in ("home", "away")
    )


@pytest.mark.parametrize("model", MODELS)
def test_groups_get_the_shapley_values_of_plain_replays(model):
    history = from_feeds(200, 3).choosing(ModelSelection((model,)))
    training, scored = history.matches[:160], history.matches[160:]

    def loss(feeds):
        kept = np.isin(training["source"], [history.labels.index(feed) for feed in feeds])
        return loss_by_replay(history, model, training[kept], scored)

    expected = shapley_by_orders(history.labels[1:], lambda feeds: loss([]) - loss(feeds))
    assert by_player(stream.value(history, by="source")) == pytest.approx(expected, abs=1e-10)


def test_a_match_counts_when_both_of_its_teams_are_in():
    history = from_feeds(100, 1, teams=4)
    training, scored = history.matches[:80], history.matches[80:]

    def loss(names):
        teams = [history.teams.index(name) for name in names]
        kept = np.isin(training["home"], teams) & np.isin(training["away"], teams)
        return loss_by_replay(history, "elo", training[kept], scored)

    expected = shapley_by_orders(history.teams, lambda names: loss([]) - loss(names))
    assert by_player(stream.value(history, by="team")) == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize(
    ("model", "by", "settings"),
    [
        ("elo", "team", {"home_advantage": 60}),
        (
            "elo",
            "source",
            {"margin_step": "nfl", "margin_outcome": "joint-additive", "l1": 0.01, "l2": 1e-4}
            | {"season_pull": 0.3, "season_starts": {"team 1": {"": 1400}}},
        ),
        ("poisson", "source", {}),
    ],
)
def test_lanes_give_the_losses_of_single_replays(model, by, settings):
    history = from_feeds(1_000, 12).choosing(ModelSelection((model,), layers=({model: settings},)))
    trial = new_trial(history, model, history.matches[:800], history.matches[800:])
    coalitions = np.random.default_rng(0).random((70, 12)) < np.linspace(0, 1, 70)[:, None]
    job = trial, group(history.take(np.arange(800)), by, None).owners, coalitions
    scratch = new_scratch(MODELS[model])
    lanes = losses_in_lanes(*job, scratch, switched_off(trial))
    assert lanes == pytest.approx(losses_one_by_one(*job, scratch, None), abs=1e-6)


def test_settings_that_need_more_digits_than_a_lane_has_give_the_same_values():
    history, small = from_feeds(1_000, 12), {"k": 0.002, "scale": 0.04}
    usual = stream.value(history, by="source")
    shrunk = stream.value(history, by="source", settings={"elo": small | {"initial": 1e6}})
    assert by_player(shrunk) == pytest.approx(by_player(usual), abs=1e-6)


def test_the_internationals_have_their_known_worth(shared):
    found = stream.value(
        shared / "data/internationals/results.csv",
        by="competition",
        top=7,
        start="2018-01-01",
        until="2020-01-01",
        settings={"elo": {"k": 30, "home_advantage": 100}},
    )
    assert found.total == pytest.approx(0.112294, abs=5e-7)
    assert (found.scoring.trained_on, found.scoring.scored_on) == (41_300, 2_078)
    assert sum(row.matches for row in found.values) == 41_300


def test_two_copies_of_a_data_set_get_nothing_from_loo_but_half_each_from_shapley():
    data = {"feed": {1, 2, 3}, "copy": {1, 2, 3}}
    game = {"game": lambda c: len(set().union(*map(data.get, c))), "players": data}
    assert by_player(stream.value(**game, method="loo")) == {"feed": 0, "copy": 0}
    assert by_player(stream.value(**game)) == {"feed": 1.5, "copy": 1.5}


def test_a_feed_that_swaps_its_scores_has_a_negative_value():
    history = from_feeds(1_500, 3)
    matches = history.matches[:1_200]
    swapped = matches["source"] == 3
    matches["home"][swapped], matches["away"][swapped] = (
        matches["away"][swapped],
        matches["home"][swapped],
    )
    values = by_player(stream.value(history, by="source"))
    assert values["feed 3"] < 0 < values["feed 2"]


def test_without_dates_the_last_fifth_is_scored_and_the_answer_says_so():
    history = from_feeds(100, 3)
    found = stream.value(history, by="source")
    assert (found.scoring.trained_on, found.scoring.scored_on) == (80, 20)
    assert "last fifth" in found.notes[0]
    assert stream.value(history, by="source", start=found.scoring.start).values == found.values
    undated = stream.value(from_feeds(100, 3, dated=False), by="source")
    assert by_player(undated) == by_player(found)


def test_top_keeps_the_largest_groups_and_merges_the_rest():
    history = from_feeds(500, 9)
    found = stream.value(history, by="source", top=2)
    assert set(by_player(found)) == {"feed 1", "feed 2", "(other)"}
    assert found.total == pytest.approx(stream.value(history, by="source").total)


def test_seasons_without_names_are_told_apart_by_their_dates():
    found = stream.value(from_feeds(1_000, 1), by="season")
    assert {row.player: row.matches for row in found.values} == {
        "2020": 366,
        "2021": 365,
        "2022": 69,
    }


def test_the_settings_choose_the_model_and_are_part_of_the_answer():
    found = stream.value(from_feeds(50, 2), by="source", settings={"poisson": {"rate": 0.1}})
    assert (found.scoring.model, found.scoring.settings) == ("poisson", {"rate": 0.1})


def test_a_few_matches_are_valued_exactly_under_their_own_ids():
    history = from_feeds(15, 1, teams=3)
    found = stream.value(history, by="match", method="loo")
    training, scored = history.matches[:12], history.matches[12:]
    whole = loss_by_replay(history, "elo", training, scored)
    expected = {
        str(i): loss_by_replay(history, "elo", np.delete(training, i), scored) - whole
        for i in range(12)
    }
    assert found.exact and by_player(found) == pytest.approx(expected, abs=1e-10)
    first = next(row for row in found.values if row.player == "0")
    assert first.description.startswith("2020-01-01 team ")


@pytest.mark.parametrize(
    ("history", "options", "reason"),
    [
        (from_feeds(50, 2), {"start": "2019-01-01"}, "before `start` to train on"),
        (from_feeds(50, 2), {"start": "2021-01-01"}, "run from 2020-01-01 to 2020-02-19"),
        (from_feeds(50, 2), {"start": "soon"}, "not a date"),
        (from_feeds(50, 2), {"by": "competition"}, "has a competition"),
        (from_feeds(50, 2), {"by": "venue"}, '"venue"'),
        (from_feeds(1, 1), {}, "at least one to train on"),
        (from_feeds(50, 2, scores=False), {"model": "poisson"}, "scored on goals"),
        (from_feeds(3_000, 2), {"by": "match", "model": "kalman"}, "the limit is 2,000"),
        (from_feeds(500, 40), {"exact": True}, "`top`"),
    ],
)
def test_data_that_cannot_be_valued_is_refused_with_its_cause(history, options, reason):
    with pytest.raises(stream.RatingsError, match=re.escape(reason)):
        stream.value(history, **{"by": "source"} | options)
