import math
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import minimize

import stream
from stream.analysis.arena.cross_validation import held_out_chances
from stream.analysis.arena.fit import three_way
from stream.analysis.forecast.fixtures import new_fixtures
from stream.columns.matches import AWAY, HOME
from stream.models.bradley_terry import BradleyTerrySettings
from tests.support.arenas import labelled, strengths, votes
from tests.support.histories import played

POINTS = 400 / math.log(10)
NO_PENALTY = {"bradley-terry": {"l2": 0}}


def column(board, field="rating"):
    """In order of the teams' names."""
    return np.array([getattr(row, field) for row in sorted(board.rows, key=lambda row: row.team)])


def test_controlled_ratings_are_those_of_a_plain_logistic_regression():
    history = votes(600, length_effect=0.8, ties=0.2)
    history.matches["weight"][::3] = 2
    lists = np.random.default_rng(0).poisson(1.0, (600, 2)).astype(float)
    lists[:50] = np.nan
    history = replace(
        history, paired_numbers={**history.paired_numbers, "lists": lists.__getitem__}
    )
    matches, design = history.matches, np.zeros((600, 10))
    design[np.arange(600), matches["home"]], design[np.arange(600), matches["away"]] = 1, -1
    for at, (a, b) in enumerate([history.numbers("words").T, lists.T], 8):
        share = np.nan_to_num((a - b) / np.where(a + b, a + b, 1))
        design[:, at] = share / share.std()

    def loss(x):
        z = design @ x
        losses = np.logaddexp(0, -z) + z * matches["outcome"] / 2
        return matches["weight"] @ losses + 0.05 * x @ x

    best = minimize(loss, np.zeros(10), tol=1e-9).x
    board = stream.leaderboard(history, control=["words", "lists"])
    assert column(board) == approx(1500 + POINTS * best[:8], abs=0.01)
    assert [control.coefficient for control in board.controls] == approx(best[8:], abs=1e-4)


def test_control_restores_a_table_that_length_turned_upside_down():
    history = votes(4_000, length_effect=2.0)
    assert stream.leaderboard(history).rows[0].team in ("team 0", "team 1")
    board = stream.leaderboard(history, control="words")
    assert column(board) == approx(1500 + POINTS * strengths(8), abs=45)
    assert board.controls[0].coefficient == approx(2.0, abs=3 * board.controls[0].stderr)


@pytest.mark.parametrize("anchor", [None, "team 2"])
def test_controlled_intervals_and_ranks_cover_the_truth_as_often_as_they_say(anchor):
    truth = 1500 + POINTS * (strengths(8) - (strengths(8)[2] if anchor else 0))
    covered, ranked = [], []
    for seed in range(80):
        board = stream.leaderboard(
            votes(700, length_effect=1, seed=seed), control="words", anchor=anchor
        )
        held = (column(board, "lower") < truth) & (truth < column(board, "upper"))
        covered += np.delete(held, 2).tolist()
        ranks = np.arange(8, 0, -1)
        ranked += list(
            (column(board, "best_rank") <= ranks) & (ranks <= column(board, "worst_rank"))
        )
    assert 0.92 < np.mean(covered) < 0.98
    assert np.mean(ranked) > 0.95


def test_a_range_of_ranks_counts_the_intervals_that_are_clear_of_a_teams_own():
    rows = stream.leaderboard(votes(1_000)).rows
    for row in rows:
        assert row.best_rank == 1 + sum(other.lower > row.upper for other in rows)
        assert row.worst_rank == len(rows) - sum(other.upper < row.lower for other in rows)
    assert rows[0].worst_rank < len(rows) and rows[3].best_rank < rows[3].worst_rank


def test_an_anchor_is_held_still_and_changes_no_gap_or_rank():
    history, fixed = votes(500), {"bradley-terry": {"initial": 1200}}
    free, held = (
        stream.leaderboard(history),
        stream.leaderboard(history, anchor="team 3", settings=fixed),
    )
    assert column(held) == approx(column(free) - column(free)[3] + 1200)
    assert (column(held, "lower")[3], column(held, "upper")[3]) == (1200, 1200)
    assert column(held, "best_rank").tolist() == column(free, "best_rank").tolist()


def test_the_matrix_has_fitted_chances_beside_what_happened():
    history = played(*[("A", "B", 1, 0)] * 2, ("B", "A", 0, 0), ("B", "A", 0, 0), ("B", "C", 1, 1))
    found = stream.win_matrix(history, settings=NO_PENALTY)
    assert found.teams == ["A", "B", "C"] or found.teams == ["A", "C", "B"]
    b, c = found.teams.index("B"), found.teams.index("C")
    assert found.chances[0] == approx([0.5, 0.75, 0.75], abs=1e-4)
    assert (found.results[0][b], found.observed[0][b], found.observed[b][0]) == (4, 0.75, 0.25)
    assert (found.results[0][c], found.observed[0][c]) == (0, None)
    assert stream.win_matrix(history, top=1).results == [[0]]


@pytest.mark.parametrize("draw_rate", [1e-9, 0.3, 0.5, 0.9])
def test_three_way_chances_keep_the_expected_score(draw_rate):
    expected = np.linspace(0, 1, 11)
    win, draw, loss = three_way(expected, draw_rate)
    assert win + draw + loss == approx(1) and win + draw / 2 == approx(expected)
    assert draw[5] == approx(draw_rate)


@pytest.mark.parametrize("control", [None, "words"])
def test_a_backtest_by_cross_validation_ignores_order_and_beats_elo(control):
    history = votes(1_500, ties=0.3, length_effect=0.5)
    forwards, backwards = (
        stream.backtest(h, control=control).rows_by_key("model", named=True, unique=True)
        for h in (history, history.take(np.arange(1_500)[::-1]))
    )
    assert list(forwards)[:2] == ["bradley-terry", "elo"]
    for model in forwards:
        assert forwards[model]["log_loss"] == approx(backwards[model]["log_loss"], abs=1e-6)
    assert forwards["bradley-terry"]["log_loss"] < forwards["elo"]["log_loss"]


def test_no_result_is_forecast_by_a_fit_that_has_seen_it():
    strangers = played(*((f"A{n}", f"B{n}", 1, 0) for n in range(30)))
    win, _, loss = held_out_chances(strangers, BradleyTerrySettings())
    assert win == approx(loss, abs=1e-6)
    drawn = held_out_chances(votes(3_000, ties=0.3), BradleyTerrySettings())[1]
    assert drawn.mean() == approx(0.3, abs=0.02)


@pytest.mark.parametrize("model", [None, "bradley-terry"])
def test_it_gives_the_forecast_which_agrees_with_the_matrix(model):
    history, options = votes(2_000, ties=0.3, length_effect=1), {"model": model, "control": "words"}
    found = stream.predict(history, "team 7", "team 1", **options)
    matrix = stream.win_matrix(history, control="words")
    chance = matrix.chances[matrix.teams.index("team 7")][matrix.teams.index("team 1")]
    assert (found.model, found.scorelines) == ("bradley-terry", None)
    assert found.p_home + found.p_draw / 2 == approx(chance) and 0.2 < found.p_draw < 0.3
    assert list(found.models) == ["bradley-terry", "elo"][: 1 if model else 2]
    listed = replace(history, matches=history.matches[:0], fixture_ids=["f"])
    listed = replace(listed, fixtures=new_fixtures(history, [7], [1]))
    assert stream.predict_fixtures(history, listed, **options)["p_home"][0] == found.p_home


def test_on_trial_it_is_listed_but_does_not_lead():
    trial = {"bradley-terry": {"trial": True}}
    found = stream.predict(votes(200), "team 7", "team 1", settings=trial)
    assert (found.model, found.p_home) == ("elo", found.models["elo"]["p_home"])
    assert "bradley-terry" in found.models
    assert stream.replay(votes(200), settings=trial)["model"][0] == "elo"


def test_informative_pairs_go_to_the_newcomer_then_spread_and_share_the_sides():
    history = votes(2_000)
    proposed = stream.informative_pairs(history, 40, [*history.teams, "new"])
    assert all("new" in (pair.home, pair.away) for pair in proposed)
    assert len({pair.home for pair in proposed}) > 3
    assert 15 <= sum(pair.home == "new" for pair in proposed) <= 25
    left = [pair.uncertainty for pair in proposed]
    assert left == sorted(left, reverse=True)


def test_informative_pairs_narrow_the_table_as_they_promise_and_more_than_random_ones():
    everything = votes(1_400)
    matches = everything.matches
    is_rare = (matches["home"] < 2) | (matches["away"] < 2)
    history = everything.take(np.flatnonzero(~is_rare | (np.arange(1_400) < 150)))

    def uncertainty_after(home, away):
        more = matches[:300].copy()
        more["home"], more["away"] = home, away
        gap = strengths(8)[home] - strengths(8)[away]
        more["outcome"] = np.where(gap > np.random.default_rng(0).logistic(size=300), HOME, AWAY)
        board = stream.leaderboard(replace(history, matches=np.append(history.matches, more)))
        return np.sqrt(np.mean(column(board, "uncertainty") ** 2))

    proposed = stream.informative_pairs(history, 300)
    chosen = uncertainty_after(
        *np.array([[history.team(p.home), history.team(p.away)] for p in proposed]).T
    )
    assert chosen == approx(proposed[-1].uncertainty, rel=0.1)
    assert chosen < 0.95 * uncertainty_after(matches["home"][-300:], matches["away"][-300:])


def test_a_history_is_narrowed_by_any_of_a_labels_texts_and_by_all_its_conditions():
    history = labelled(votes(200), prompt=[str(n % 4) for n in range(200)])
    some = history.where({"prompt": [1, "3"]}).where({"prompt": 3})
    assert some.match_ids(np.arange(2)) == ["3", "7"]
    assert some.numbers("words").tolist() == history.numbers("words")[3::4].tolist()
    codes, texts = history.label("voter")
    both = history.where({"prompt": "3", "voter": "v1"})
    assert len(both.matches) == (codes[3::4] == texts.index("v1")).sum() > 0


@pytest.mark.parametrize(
    ("ask", "reason"),
    [
        (lambda h: stream.leaderboard(h, control="word"), 'Did you mean "words"'),
        (lambda h: stream.leaderboard(h, anchor="team"), "Did you mean"),
        (lambda h: stream.replay(h, model="elo", control="words"), "belongs to bradley-terry"),
        (lambda h: stream.leaderboard(h, model="elo"), "not by elo"),
        (lambda h: stream.explain(h, "team 1", model="bradley-terry"), "a streamed model"),
        (lambda h: stream.informative_pairs(h, 0), "1 to 10,000"),
        (lambda h: stream.replay(h, where={"votr": "v1"}), 'Did you mean "voter"'),
        (lambda h: stream.backtest(h, where={"voter": "v99"}), 'no result whose voter is "v99"'),
    ],
)
def test_a_question_that_cannot_be_answered_is_refused_with_its_cause(ask, reason):
    with pytest.raises(stream.RatingsError, match=reason):
        ask(votes(50))
