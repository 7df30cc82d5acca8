from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

import stream
from stream.analysis.arena.fit import fit
from stream.columns.matches import AWAY, HOME
from stream.models.bradley_terry import BradleyTerrySettings
from stream.models.settings import default_settings
from stream.valuation.data import match_data
from tests.support.arenas import labelled, votes
from tests.valuation.samples import by_player, shapley_by_orders

PLANTED = {"contrarian", "shill", "left"}


def with_planted(each, seed=0):
    """Eight honest voters with 1,600 votes, and then three others."""
    history = votes(1_600 + 3 * each, voters=8, seed=seed)
    codes, texts = history.label("voter")
    voters = [texts[code] for code in codes[:1_600]]
    contrarian, shill, left = np.split(history.matches[1_600:], 3)
    contrarian["outcome"] = AWAY - contrarian["outcome"]
    shill["outcome"][shill["home"] == 0], shill["outcome"][shill["away"] == 0] = HOME, AWAY
    left["outcome"] = HOME
    return labelled(
        history, voter=voters + np.repeat(["contrarian", "shill", "left"], each).tolist()
    )


def loss_on(scored, training, l2):
    expected = 0.5
    if len(training.matches):
        expected = fit(training, BradleyTerrySettings(l2=l2)).expected_in(scored.matches)
    score = 1 - scored.matches["outcome"] / 2
    return -np.mean(score * np.log(expected) + (1 - score) * np.log(1 - expected))


def of_voters(history, voters):
    return history.where({"voter": list(voters)})


@pytest.mark.parametrize(("model", "each"), [(None, 200), (None, 700), ("elo", 200)])
def test_planted_voters_come_last_wherever_their_rows_lie(model, each):
    history = with_planted(each)
    mixed = history.take(np.random.default_rng(0).permutation(len(history.matches)))
    last, anywhere = (stream.value(h, by="voter", model=model) for h in (history, mixed))
    assert {row.player for row in last.values[-3:]} == PLANTED
    assert by_player(last)["contrarian"] < 0 and by_player(last)["shill"] < 0
    assert "judge no one" in last.notes[0]
    assert by_player(last) == approx(by_player(anywhere), abs=1e-9)
    assert (last.scoring.scheme, last.scoring.model) == (
        "cross-validation",
        model or "bradley-terry",
    )


def test_each_voter_is_judged_only_on_the_votes_of_others():
    history, voters = labelled(votes(600), voter=list("abc") * 200), "abc"
    found = stream.value(history, by="voter", settings={"bradley-terry": {"l2": 2}})

    def loss(kept):
        each = [
            loss_on(of_voters(history, judge), of_voters(history, set(kept) - {judge}), 2)
            for judge in voters
        ]
        return np.mean(each)

    expected = shapley_by_orders(voters, lambda kept: loss([]) - loss(kept))
    assert by_player(found) == approx(expected, abs=1e-6)


def test_a_trusted_set_is_the_only_judge_even_against_a_majority():
    history, trusted = votes(600, voters=3), votes(400, seed=1)
    codes, texts = history.label("voter")
    outcomes = history.matches["outcome"]
    outcomes[:] = np.where(codes == texts.index("v0"), outcomes, AWAY - outcomes)
    # The same votes, with the teams numbered the other way round.
    renumbered = replace(trusted, matches=trusted.matches.copy(), teams=trusted.teams[::-1])
    for side in ("home", "away"):
        renumbered.matches[side] = 7 - trusted.matches[side]
    found = stream.value(history, by="voter", score_on=renumbered)

    def loss(kept):
        return loss_on(trusted, of_voters(history, kept), found.scoring.settings["l2"])

    expected = shapley_by_orders(texts[1:], lambda kept: loss([]) - loss(kept))
    assert by_player(found) == approx(expected, abs=1e-6)
    assert found.values[0].player == "v0" and found.values[1].value < 0
    assert (found.scoring.trained_on, found.scoring.scored_on) == (600, 400)


@pytest.mark.parametrize(("method", "controls"), [("shapley", []), ("loo", ["words"])])
def test_single_votes_are_valued_as_refits_would_value_them(method, controls, monkeypatch):
    history = votes(60, models=4, length_effect=1)
    options = {
        "by": "match",
        "method": method,
        "settings": {"bradley-terry": {"controls": controls}},
    }
    refitted = by_player(stream.value(history, precision=0.05, **options))
    monkeypatch.setattr(match_data, "MOST_MATCHES_AS_GROUPS", 0)
    found = stream.value(history, **options)
    errors = [row.value - refitted[row.player] for row in found.values]
    assert found.estimator == "backward-pass"
    assert np.linalg.norm(errors) < 0.1 * np.linalg.norm(list(refitted.values()))


def test_undated_rows_with_voters_are_cross_validated_in_any_pool():
    history = replace(votes(200, voters=3), settings=default_settings())
    assert stream.value(history, by="voter").scoring.scheme == "cross-validation"


def test_a_valuation_is_narrowed_to_some_labels():
    found = stream.value(votes(200), by="voter", where={"voter": ["v1", "v2"]})
    assert set(by_player(found)) == {"v1", "v2"}


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"by": "votr"}, 'Did you mean "voter"'),
        ({"where": {"voter": "v1"}}, "no other can judge it"),
        ({"score_on": replace(votes(9), teams=list("ABCDEFGH"))}, "No team in `score_on`"),
        ({"score_on": votes(9), "start": "2020-01-01"}, "takes the place of `start`"),
    ],
)
def test_votes_that_cannot_be_valued_are_refused_with_the_cause(options, reason):
    with pytest.raises(stream.RatingsError, match=reason):
        stream.value(votes(100), **{"by": "voter"} | options)
