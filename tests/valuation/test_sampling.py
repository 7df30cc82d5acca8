import subprocess
import sys

import numpy as np
import pytest

import stream
from stream.events.valuations import ValuationRequest
from stream.valuation.answer import answer
from stream.valuation.games.definitions import Game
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
@pytest.mark.parametrize("samples", [1, 8_000])
def test_95_percent_intervals_hold_the_exact_value_that_often(method, samples):
    exact = column(ask(method=method), "value")[:-1]
    runs = [ask(method=method, samples=samples, seed=seed) for seed in range(100)]
    held = [abs(column(r, "value")[:-1] - exact) <= 1.96 * column(r, "stderr")[:-1] for r in runs]
    assert 0.92 <= np.mean(held) <= 0.98


def test_sampled_shapley_values_add_up_and_give_a_null_player_nothing():
    found = ask(samples=2_000)
    assert not found.exact and found.samples >= 2_000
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

    return Game(SATURATING.players, worths), lambda: len(asked) > calls


def test_an_overdue_round_is_given_up_and_the_answer_still_repeats():
    game, overdue = overdue_after(8)
    found = answer(ValuationRequest(request_id="r", samples=10**6), game, overdue=overdue)
    assert found.samples < 10**4
    assert "time limit" in found.notes[0]
    assert ask(samples=found.samples).values == found.values


def test_a_time_limit_too_short_for_any_errors_is_kept_and_explained(monkeypatch):
    monkeypatch.setattr("stream.workers.valuations.GRACE_S", 0.0)
    with pytest.raises(stream.RatingsError, match=r"too short.*--time-limit.*--top"):
        stream.value(game=len, players=range(40), time_limit_s=1e-6)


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
