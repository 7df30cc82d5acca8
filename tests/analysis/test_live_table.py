"""What is read straight from a ledger is what one pass over its history gives."""

import random

import numpy as np
import pytest

from stream.analysis.forecast.predict import states_of
from stream.analysis.leaderboard import selection
from stream.analysis.leaderboard.changes import player_columns
from stream.analysis.leaderboard.listing import Listing, listed, ranked_again
from stream.analysis.leaderboard.live import LiveTable, page_of
from stream.events.times import parse_times
from stream.ledger.indexes import team_columns, traits
from stream.ledger.standings import standings_of
from tests.support.events import Run, alias, result, settings, void

ELO = {"elo": {}}


@pytest.fixture(autouse=True)
def _as_among_very_many_teams(monkeypatch):
    monkeypatch.setattr(team_columns, "FEWEST_KEPT", 0)
    monkeypatch.setattr(team_columns, "_FEW_NAMES", 2)
    monkeypatch.setattr(team_columns, "_KNOWN_FOR_EACH_NEW", 3)
    monkeypatch.setattr(selection, "SAMPLE", 10)


def batches(seed):
    """A sparse ladder, so that its groups join and part, beside another pool."""
    chance = random.Random(seed)
    names = [f"P{chance.randrange(1000)}-{n}" for n in range(chance.choice([8, 40, 90]))]

    def match(number, **more):
        year = 2000 + (number // 9 if chance.random() < 0.9 else chance.randrange(8))
        players, when = chance.sample(names, 4), {"played_at": f"{year}-01-0{1 + number % 9}"}
        when |= {"competition": "Cup"} if number % 4 == 0 else {}
        if seed % 2 and chance.random() < 0.3:
            sides = [{"players": players[:2], "score": 1}, {"players": players[2:], "score": 0}]
            return {"type": "result", "match_id": number, "sides": sides} | when | more
        return result(number, *players[:2], chance.randrange(2), 0) | when | more

    yield [settings(ELO | {"skill": {}})]
    for first in range(0, 72, 3):
        batch = [match(first + n) for n in range(3)] + [match(first, pool="other")]
        repair = chance.choice(
            [
                match(chance.randint(0, first), revision=first + 1),
                void(chance.randint(0, first), revision=first + 1),
                alias(*chance.sample(names, 2), revision=first),
                settings({"elo": {"k": first + 1}, "skill": {}}, revision=first + 1),
            ]
        )
        yield batch + [repair] * (chance.random() < 0.4)


@pytest.mark.parametrize("seed", range(6))
def test_every_page_and_rank_follows_results_repairs_and_aliases(seed):
    run, chance = Run(), random.Random(seed)
    for batch in batches(seed):
        run.send(*batch)
        view = run.view()
        history, live = view.history(), LiveTable(view)
        whole = listed(standings_of(history), history, Listing())
        parts = [live.part(model, live.listed) for model in view.settings]
        assert page_of(parts) == whole
        start = chance.randint(0, len(whole))
        assert page_of(parts, start, 4) == whole[start:][:4]

        rows = [row for row in whole if row.model == "skill"]
        places = live.places_of(view.find_teams([row.team for row in rows]))
        assert live.rows_at("skill", live.listed, places) == rows
        active = ranked_again(row for row in rows if row.active)
        assert page_of([live.part("skill", live.active)]) == active
        sevens = np.array(["7" in name for name in live.names], bool)
        assert page_of([live.part("skill", live.active, sevens)]) == [
            row for row in active if "7" in row.team
        ]


@pytest.mark.parametrize("seed", range(4))
def test_any_listing_at_any_date_is_that_of_the_whole_history(seed):
    run, chance = Run(), random.Random(seed)
    for batch in batches(seed):
        run.send(*batch)
        view, [time] = run.view(), parse_times([f"{chance.randrange(2000, 2012)}-01-05"])
        if "Cup" not in view.ledger.store.labels:
            continue
        options = [None, 2], [None, 0, 400.5], [None, "Cup"], [False, True]
        listing, history = Listing(*map(chance.choice, options)), view.history().until(time)
        live = LiveTable(view, listing, time)
        parts = [live.part(model, live.wanted) for model in live.ranking(list(view.settings))]
        assert page_of(parts) == listed(standings_of(history), history, listing)
        assert view.count_teams(time) == np.count_nonzero(history.played)


@pytest.mark.parametrize("seed", range(2))
def test_a_recent_result_keeps_the_state_that_it_found(seed):
    view = Run(*batches(seed)).view()
    whole = view.history()
    for index in range(view.results - 12, view.results):
        states, history = view.before(view.rows[index])
        expected = states_of(whole.take(np.arange(index)))
        teams = [whole.team(name) for name in history.teams]
        assert all(map(np.array_equal, states.state, expected.state))
        assert (states.models["skill"].pool == expected.models["skill"].pool).all()
        assert (states.models["skill"].teams == expected.models["skill"].teams[teams]).all()


def test_whether_a_pool_has_scores_follows_its_rewinds(monkeypatch):
    monkeypatch.setattr(traits, "_BLOCK", 2)
    votes = [result(n, "A", "B", None, None, day=n, outcome="home") for n in range(2, 9)]
    run = Run(votes)
    for event, has in [
        (result(9, "A", "B", None, None, day=9, outcome="away"), False),
        (result("late", "A", "B", day=1), True),
        (void("late"), False),
        (result(10, "A", "B", day=10), True),
    ]:
        run.send(event)
        assert traits.has_scores(run.ledger, 0) == has


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("model", ["elo", "skill"])
def test_each_teams_results_and_movements_follow_them_too(seed, model):
    run, [time] = Run(), parse_times(["2003-01-05"])
    for batch in list(batches(seed))[:16]:
        run.send(*batch)
        view = run.view()
        if not view.results:
            continue
        history = view.history()
        expected = player_columns(history, model)
        for number, name in enumerate(history.teams[:5]):
            own, moves = expected["team"] == number, view.moves_of(view.team(name), model)
            assert moves.rows.tolist() == view.rows[expected["match"][own]].tolist()
            assert moves.before.tolist() == expected["before"][own].tolist()
            assert moves.after.tolist() == expected["after"][own].tolist()
        live = LiveTable(view)
        before = live.rows_before(model, time, live.listed, np.flatnonzero(live.listed))
        then = [row for row in view.standings(time) if row.model == model]
        assert {r.team: r.rating for r in before} == {r.team: r.rating for r in then}


@pytest.mark.parametrize("values", [3, 1000])
def test_any_page_of_a_ranking_is_that_of_a_full_sort(values):
    chance = np.random.default_rng(values)
    keys, chosen = chance.integers(values, size=600).astype(float), chance.random(600) < 0.7
    ordered = sorted(np.flatnonzero(chosen), key=lambda at: (-keys[at], -at))
    expected = [(at, 1 + (keys[chosen] > keys[at]).sum()) for at in ordered]
    for start in range(0, len(ordered) - 7, 13):
        for known in (None, keys[ordered[start + 3]]):
            found = selection.ranked_between(keys, chosen, start, start + 7, np.negative, known)
            assert list(zip(*found, strict=True)) == expected[start : start + 7]
    assert selection.extremes(keys, chosen) == (keys[chosen].min(), keys[chosen].max())
