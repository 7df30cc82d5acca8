import subprocess
import sys

import numpy as np
import pytest

import stream
from stream.events.valuations import ValuationRequest
from stream.valuation.answer import answer
from stream.valuation.games.definitions import Game, function_game
from tests.support.processes import ROOT
from tests.valuation.samples import by_player, from_feeds

SIZES = np.append(1 / np.arange(1, 12) ** 1.5, 0.0)
SATURATING = Game(
    [f"p{n}" for n in range(len(SIZES))], lambda coalitions, _: np.tanh(coalitions @ SIZES)
)


def ask(game=SATURATING, stop=None, progress=None, **fields):
    return answer(ValuationRequest(request_id="r", **fields), game, stop=stop, progress=progress)


def column(found, name):
    return np.array([getattr(row, name) for row in found.values], float)


@pytest.mark.parametrize("method", ["shapley", "banzhaf", "beta"])
@pytest.mark.parametrize("samples", [750, 8_000])
def test_95_percent_intervals_hold_the_exact_value_that_often(method, samples):
    exact = column(ask(method=method), "value")[:-1]
    runs = [ask(method=method, samples=samples, seed=seed) for seed in range(100)]
    held = [abs(column(r, "value")[:-1] - exact) <= 1.96 * column(r, "stderr")[:-1] for r in runs]
    assert 0.92 <= np.mean(held) <= 0.98


def test_sampled_shapley_values_add_up_and_give_a_null_player_nothing():
    found = ask(samples=2_000)
    assert not found.exact and 1_600 <= found.samples <= 2_000
    assert column(found, "value").sum() == pytest.approx(found.total)
    assert found.values[-1].value == 0


def test_sampled_marginals_by_size_are_near_the_exact_ones():
    sampled = column(ask(samples=100_000), "by_size")
    assert sampled == pytest.approx(column(ask(), "by_size"), abs=0.03)


def test_a_large_function_is_sampled_to_the_precision_asked_for():
    found = stream.value(game=lambda c: sum(c) ** 2, players=range(30), precision=0.02)
    exact = np.arange(30) * sum(range(30))
    assert found.precision <= 0.02
    assert np.linalg.norm(column(found, "value") - exact) <= 0.04 * np.linalg.norm(exact)


@pytest.mark.parametrize("worth", [lambda _: 0, len])
def test_a_game_with_nothing_to_estimate_ends_at_once(worth):
    found = stream.value(game=worth, players=range(25))
    assert list(by_player(found).values()) == pytest.approx([worth([0])] * 25)
    assert found.samples < 60_000


def test_a_run_that_the_clock_ended_is_repeated_by_its_number_of_samples():
    ticks = iter(range(100))
    cut = ask(samples=10**9, seed=5, stop=lambda: next(ticks) > 6)
    assert "time limit" in cut.notes[0]
    assert ask(samples=cut.samples, seed=5).values == cut.values
    assert ask(samples=cut.samples, seed=6).values != cut.values


def test_an_enumeration_that_overruns_gives_way_to_sampling():
    assert not ask(stop=lambda: True).exact
    assert ask(stop=lambda: True, exact=True).exact


@pytest.mark.parametrize("by", ["source", "match"])
def test_the_number_of_threads_changes_no_answer(by):
    history = from_feeds(1_000, 30)
    one, five = (stream.value(history, by=by, samples=200, threads=n) for n in (1, 5))
    assert not one.exact and one.values == five.values


def test_progress_rises_to_one_and_may_abandon_the_job():
    seen = []
    ask(samples=20_000, progress=seen.append)
    assert seen == sorted(seen) and seen[-1] == 1 and len(set(seen)) > 10

    def give_up(_):
        raise TimeoutError

    with pytest.raises(TimeoutError):
        stream.value(from_feeds(1_000, 30), by="source", samples=10**9, progress=give_up)


def overdue_after(calls):
    """The game, and a test that comes true once it has been asked for worths so many times."""
    asked = []

    def worths(coalitions, watch):
        asked.append(len(coalitions))
        watch.report()
        return SATURATING.worths(coalitions, watch)

    return Game(SATURATING.players, worths), lambda: float(len(asked) > calls)


@pytest.mark.parametrize(("calls", "remark"), [(0, "rough"), (3, "rough"), (8, "time limit")])
def test_an_overdue_round_is_given_up_and_the_answer_still_repeats(calls, remark):
    game, used = overdue_after(calls)
    found = answer(ValuationRequest(request_id="r", samples=10**6), game, used=used)
    assert found.samples < 10**4
    assert remark in found.notes[0]
    assert remark == "rough" or ask(samples=found.samples).values == found.values


def counted(worth=lambda coalition: sum(coalition) ** 2):
    calls = []
    return calls, lambda coalition: calls.append(coalition) or worth(coalition)


@pytest.mark.parametrize("method", ["shapley", "banzhaf", "loo"])
@pytest.mark.parametrize("samples", [2, 30, 500, 9_000])
def test_a_function_is_called_no_more_often_than_the_budget_allows(method, samples):
    calls, worth = counted()
    found = stream.value(game=worth, players=range(60), samples=samples, method=method)
    assert len(calls) <= samples
    exact = np.arange(60) * (2 * sum(range(60)) - np.arange(60) if method == "loo" else 1_770)
    errors = abs(column(found, "value") - exact)
    assert np.mean(errors <= 1.96 * column(found, "stderr")) >= 0.85
    assert ("rough" in " ".join(found.notes)) == (not found.exact and samples < 9_000)
    if samples >= 500:
        assert np.linalg.norm(errors) <= 0.1 * np.linalg.norm(exact)


@pytest.mark.parametrize("options", [{}, {"exact": True}, {"method": "loo"}])
@pytest.mark.parametrize("players", [12, 300])
def test_a_time_limit_is_kept_to_the_call_and_what_was_learned_is_returned(players, options):
    calls, worth = counted()
    players = min(players, 16) if "exact" in options else players
    request = ValuationRequest(request_id="r", time_limit_s=200, **options)
    found = answer(request, function_game(range(players), worth), used=lambda: len(calls) / 200)
    assert len(calls) <= 200
    assert found.exact or "rough" in " ".join(found.notes)
    assert np.corrcoef(column(found, "value"), range(players))[0, 1] > 0.3


def test_the_least_core_says_early_that_it_cannot_end_in_time():
    calls, worth = counted()
    request = ValuationRequest(request_id="r", method="least-core", time_limit_s=200)
    with pytest.raises(stream.RatingsError, match="longer than `time_limit_s`"):
        answer(request, function_game(range(12), worth), used=lambda: len(calls) / 200)
    assert len(calls) < 30


def test_the_shortest_time_limit_still_gives_an_answer():
    found = stream.value(game=len, players=range(40), time_limit_s=1e-9)
    assert column(found, "value") == pytest.approx(1)
    assert "Raise `time_limit_s`" in found.notes[0]


def test_leave_one_out_takes_any_number_of_players_from_an_array():
    found = stream.value(game=len, players=np.arange(2_500), method="loo")
    assert found.exact and by_player(found) == {str(player): 1 for player in range(2_500)}


def test_an_answer_is_a_frame_and_shows_in_a_notebook_with_names_as_text():
    found = stream.value(game=len, players=np.array(["<b>x</b>", "y"]), budget=10)
    assert found.to_frame().rows() == [("<b>x</b>", 1, 0, 5), ("y", 1, 0, 5)]
    assert found.to_frame().columns == ["player", "value", "stderr", "payment"]
    page = found._repr_html_()
    assert "Shapley values, exact" in page and "&lt;b&gt;x" in page and "<b>x" not in page


def test_loading_the_sampler_uses_none_of_the_time_limit():
    script = """
import sys
from stream.events.valuations import ValuationRequest
from stream.workers.valuations import answer_in_time
from tests.support.histories import season
request = ValuationRequest(request_id="r", by="team", samples=2_000)
progress = lambda _: sys.exit(0 if "scipy.stats" in sys.modules else "the clock has started")
answer_in_time(request, season(600, teams=30), progress)
sys.exit("there was no report")
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT).returncode == 0
