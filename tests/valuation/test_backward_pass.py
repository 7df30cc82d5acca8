from dataclasses import replace

import numpy as np
import pytest

import stream
from stream.models.settings import ModelSelection
from stream.valuation.data import match_data
from stream.valuation.data.influence import influence
from tests.valuation.samples import by_player, from_feeds


def error(found, expected):
    return np.linalg.norm(np.subtract(found, expected)) / np.linalg.norm(expected)


@pytest.mark.parametrize(("model", "allowed"), [("elo", 0.02), ("poisson", 0.15)])
def test_influence_is_what_a_rating_loses_without_each_match(model, allowed):
    history = from_feeds(400, 1).choosing(ModelSelection((model,)))

    def rating(matches):
        return replace(history, matches=matches).rate(model).teams["rating"][3]

    lost = [rating(history.matches) - rating(np.delete(history.matches, i)) for i in range(400)]
    assert error(influence(history, model, 3), lost) < allowed


def test_influence_needs_a_model_with_one_rating_a_team():
    with pytest.raises(stream.RatingsError, match="more than one number"):
        influence(from_feeds(10, 1).choosing(ModelSelection(("kalman",))), "kalman", 0)


@pytest.mark.parametrize("method", ["shapley", "banzhaf", "beta", "loo"])
def test_the_backward_pass_agrees_with_replaying_coalitions(method, monkeypatch):
    history = from_feeds(150, 1)
    replayed = by_player(stream.value(history, by="match", method=method, precision=0.02))
    monkeypatch.setattr(match_data, "MOST_MATCHES_AS_GROUPS", 0)
    found = stream.value(history, by="match", method=method)
    assert found.estimator == "backward-pass" and not found.exact
    assert error([by_player(found)[match] for match in replayed], list(replayed.values())) < 0.06


def test_with_poisson_it_agrees_with_replays_as_closely_as_the_errors_say(monkeypatch):
    history = from_feeds(150, 1)
    replayed = stream.value(history, by="match", model="poisson", samples=800_000)
    monkeypatch.setattr(match_data, "MOST_MATCHES_AS_GROUPS", 0)
    found = stream.value(history, by="match", model="poisson")
    ours, theirs = (a.to_frame().sort("player") for a in (found, replayed))
    assert np.corrcoef(ours["value"], theirs["value"])[0, 1] > 0.98
    reach = 1.96 * np.hypot(ours["stderr"], theirs["stderr"])
    assert ((ours["value"] - theirs["value"]).abs() <= reach).mean() > 0.9


@pytest.mark.parametrize("samples", [1, 7, 500])
def test_it_keeps_a_budget_of_draws(samples):
    found = stream.value(from_feeds(1_000, 1), by="match", samples=samples)
    assert 0.8 * samples <= found.samples <= samples
    assert ("rough" in found.notes[-1]) == (samples == 1)


@pytest.mark.parametrize("model", ["elo", "poisson"])
def test_the_values_of_all_matches_add_up_to_the_whole(model):
    history = from_feeds(2_000, 1, teams=60)
    found = stream.value(history, by="match", model=model, samples=320)
    assert len(found.values) == 1_600 and "approximate" in found.notes[1]
    assert sum(by_player(found).values()) == pytest.approx(found.total, rel=0.02)


def test_top_keeps_the_matches_that_matter_most_and_sums_the_rest():
    history = from_feeds(1_000, 1)
    every, top = (by_player(stream.value(history, by="match", samples=1, top=n)) for n in (None, 5))
    assert set(top) == {"(other)", *sorted(every, key=lambda match: -abs(every[match]))[:5]}
    assert sum(top.values()) == pytest.approx(sum(every.values()))
