"""Names across sources: what is shown to be one team, and what never is."""

import json
import random
from datetime import date, timedelta

import pytest

import stream
from stream.files.formats.opening import Document
from tests.support.publishing import counts, csv, table, warnings_of

TEAMS = ["Alder", "Birch", "Cedar", "Damson", "Elm", "Fir"]
QUIET = {"warn": lambda _: None}


def season(seed=0, teams=TEAMS, goals=4, start=date(2024, 1, 6)):
    """A double round robin, a round a week."""
    dice, ring, rows = random.Random(seed), list(teams), []
    for week in range(2 * (len(teams) - 1)):
        for pair in zip(ring[: len(ring) // 2], ring[::-1], strict=False):
            score = dice.randrange(goals), dice.randrange(goals)
            rows.append([str(start + timedelta(weeks=week)), *pair[:: 1 - week % 2 * 2], *score])
        ring.insert(1, ring.pop())
    return rows


def file(name, rows, rename=lambda team: team):
    lines = (f"{day},{rename(home)},{rename(away)},{x},{y}" for day, home, away, x, y in rows)
    return Document(name, csv(*lines))


def aliases(*files, **reading):
    [history] = stream.load(files, allow_disputes=True, **QUIET, **reading)
    return history.aliases


def club(team):
    return {"Elm": "The Millers"}.get(team, f"{team} FC")


FEEDS = file("x", season()), file("y", season(), club)


def test_unlike_names_are_found_through_opponents_that_only_look_alike():
    assert aliases(*FEEDS) == aliases(*FEEDS[::-1]) == {club(team): team for team in TEAMS}
    assert table(FEEDS) == table(FEEDS[0])
    assert '"Alder FC" as "Alder"' in warnings_of(FEEDS)
    assert stream.predict(FEEDS, "The Millers", "Fir", **QUIET).home == "Elm"


def test_the_trusted_sources_names_are_kept_and_no_merge_keeps_both():
    assert aliases(*FEEDS, trust="y") == {team: club(team) for team in TEAMS}
    assert aliases(*FEEDS, merge=False) == {}


def test_three_sources_with_three_spellings_give_one_team():
    third = file("z", season(), lambda team: f"AC {team} Town")
    assert table([*FEEDS, third]) == table(FEEDS[0])


def test_a_source_may_change_its_spelling_midway():
    late = [
        [day, *(t.replace("Elm", "Ulmus") for t in pair), x, y] for day, *pair, x, y in season()
    ]
    assert aliases(FEEDS[0], file("y", season()[:15] + late[15:])) == {"Ulmus": "Elm"}


def test_one_disputed_score_does_not_part_two_long_schedules():
    teams = [*TEAMS, "Gum", "Holly"]
    rows = season(teams=teams)
    other = [[*rows[0][:3], 9, 9], *rows[1:]]
    assert len(aliases(file("x", rows), file("y", other, club))) == len(teams)


@pytest.mark.parametrize("count", [1, 2, 3])
def test_three_matches_are_proof_and_fewer_a_suggestion(count):
    rows = [row for row in season() if "Elm" in row][:count]
    feeds = FEEDS[0], file("y", rows, lambda team: team.replace("Elm", "Ulmus"))
    suggested = stream.sources(feeds, **QUIET).suggested_aliases
    assert aliases(*feeds) == ({"Ulmus": "Elm"} if count == 3 else {})
    assert [(s.name, s.same_as, s.matches) for s in suggested] == [("Ulmus", "Elm", count)] * (
        count < 3
    )


def test_a_suggestion_is_not_kept_quiet(log):
    one_round = file("y", season()[:3], lambda team: f"{team} FC")
    assert '"Alder FC" and "Alder" seem to be one team' in warnings_of([FEEDS[0], one_round])
    stream.publish(FEEDS[0], log)
    assert len(stream.publish(one_round, log, **QUIET).suggested_aliases) == len(TEAMS)


def test_one_match_against_is_enough():
    rows = [row for row in season() if "Elm" in row]
    rows[0] = [rows[0][0], "Elm", "Stranger", 7, 7]
    assert aliases(FEEDS[0], file("y", rows, lambda team: team.replace("Elm", "Ulmus"))) == {}


def test_names_that_have_met_are_two_teams():
    rows = [*season(), ["2025-06-01", "Elm", "Ulmus", 1, 0]]
    assert aliases(file("x", rows), file("y", season(), lambda t: t.replace("Elm", "Ulmus"))) == {}


@pytest.mark.parametrize(
    "rename",
    [
        pytest.param(lambda team: team[::-1] + "ia", id="another league"),
        pytest.param(lambda team: f"{team} Women", id="women"),
        pytest.param(lambda team: f"{team} U21", id="youth"),
        pytest.param(
            lambda team: f"{TEAMS[TEAMS.index(team) - 1]} FC", id="alike, in other places"
        ),
        pytest.param(
            lambda team: "Promoted" if team == "Fir" else TEAMS[TEAMS.index(team) + 1],
            id="shuffled",
        ),
    ],
)
def test_the_same_dates_and_scores_alone_prove_nothing(rename):
    assert aliases(FEEDS[0], file("y", season(), rename)) == {}


def test_another_season_with_the_same_scores_is_not_compared():
    assert aliases(FEEDS[0], file("y", season(start=date(2025, 1, 4)), club)) == {}


def test_leagues_with_like_names_and_few_scores_never_coincide_by_chance():
    """Every team plays on the same days, and one score in four is equal."""
    teams = [f"{tree} {place}" for tree in TEAMS for place in ("Hill", "Vale")]
    leagues = [
        file(
            str(n),
            season(n, teams, goals=2)[: 6 * (3 + n % 4)],
            lambda t, n=n: f"{t}{' Real' * (n % 2)}{' Old' * (n // 2 % 2)}{' New' * (n // 4)}",
        )
        for n in range(8)
    ]
    assert aliases(*leagues) == {}


@pytest.mark.parametrize("together", [True, False])
def test_publish_sends_the_aliases_first_and_once(log, together):
    for files in [FEEDS] if together else FEEDS:
        done = stream.publish(files, log, **QUIET)
    assert {a.name: a.same_as for a in done.aliases} == {club(team): team for team in TEAMS}
    assert counts(done) == {"unchanged": 30} | ({"new": 30} if together else {})
    assert table(log) == table(FEEDS[0])
    assert stream.publish(FEEDS, log, **QUIET).events == 0


def test_an_alias_that_was_cleared_is_not_sent_again(log):
    stream.publish([FEEDS[0], file("y", season()[:-3], club)], log, **QUIET)
    stream.alias("The Millers", "The Millers", log)
    assert stream.publish(FEEDS[1], log, **QUIET).aliases == []


def test_feeds_of_events_only_get_suggestions(log):
    events = [
        {"type": "result", "source": source, "match_id": f"{source}{n}", "played_at": day}
        | {"home": rename(home), "away": rename(away), "home_score": x, "away_score": y}
        for source, rename in (("x", str), ("y", club))
        for n, (day, home, away, x, y) in enumerate(season())
    ]
    assert stream.publish("\n".join(map(json.dumps, events)).encode(), log).new == 60
    suggested = stream.sources(log).suggested_aliases
    assert {s.name: s.same_as for s in suggested if s.sure} == {club(t): t for t in TEAMS}


@pytest.mark.parametrize("way", ["replay", "together", "in turn", "in reverse"])
def test_two_real_files_of_one_season_give_380_matches_and_20_teams(shared, log, way):
    files = sorted(shared.glob("data/openfootball/*"))
    for some in {"together": [files], "in turn": files, "in reverse": files[::-1]}.get(way, ()):
        stream.publish(some, log, **QUIET)
    [history] = stream.load(files if way == "replay" else log, **QUIET)
    assert (len(history.matches), len(history.teams)) == (380, 20)


def test_five_real_leagues_get_only_the_aliases_of_the_one_that_is_doubled(shared):
    leagues = sorted(shared.glob("data/leagues/*/season-1[78]*.csv"))
    [alone] = stream.load(leagues, **QUIET)
    [both] = stream.load([*leagues, *shared.glob("data/openfootball/*")], **QUIET)
    assert alone.aliases == {}
    assert (len(both.matches), len(both.teams)) == (len(alone.matches), len(alone.teams))
    assert both.team("Wolves") == both.team("Wolverhampton Wanderers FC")
