"""Duplicates, late results, corrections, voids, aliases, settings and fixtures."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stream.errors import UnknownNameError
from stream.ledger.outbox import CHANGES_IN_A_PART
from tests.support.events import Run, alias, fixture, result, settings, void


def moves(sent, model="elo"):
    changes = (change for event in sent["changes"] for change in event["changes"])
    return {c["team"]: (c["before"], c["after"]) for c in changes if c["model"] == model}


def test_a_result_publishes_its_change_its_forecast_and_two_rows():
    sent = Run().send(result("m1", "Spain", "Argentina", pool="world"))
    (change,), (forecast,) = sent["changes"], sent["forecasts"]
    assert (change["cause"], change["match_id"], change["offset"]) == ("result", "m1", 0)
    assert moves(sent) == {"Spain": (1500, 1510), "Argentina": (1500, 1490)}
    assert (forecast["stage"], forecast["models"]["elo"]["expected"]) == ("played", 0.5)
    assert forecast["p_home"] + forecast["p_draw"] + forecast["p_away"] == pytest.approx(1)
    assert [(row["team"], row["played"]) for row in sent["table"]] == [
        ("Spain", 1),
        ("Argentina", 1),
    ]


def test_a_duplicate_publishes_nothing():
    run = Run([result("m1", "A", "B")])
    assert not any(run.send(result("m1", " A", "B", unknown_field=1)).values())


def test_the_same_match_under_two_ids_counts_twice():
    run = Run([result("m1", "A", "B"), result("m2", "A", "B")])
    assert run.table["default", "A"]["played"] == 2


def test_the_same_revision_with_other_content_is_a_conflict():
    run = Run([result("m1", "A", "B", 1, 0)], [result("m1", "A", "B", 0, 1)], [void("m1", 0)])
    assert ["raise `revision` to 1" in reason for reason in run.reasons()] == [True, True]
    assert run.ratings() == {"A": 1510, "B": 1490}


def test_a_late_result_gives_the_same_table_as_one_on_time():
    first, second = result("m1", "A", "B", day=1), result("m2", "A", "C", day=2)
    run = Run([second])
    sent = run.send(first)
    assert [event["cause"] for event in sent["changes"]] == ["result", "restatement"]
    assert sent["changes"][1]["causes"] == [{"kind": "match", "match_id": "m1"}]
    assert sent["forecasts"][0]["models"] == Run([first]).published["forecasts"][0]["models"]
    assert run.ratings() == Run([first, second]).ratings()


def test_new_results_in_a_batch_with_a_late_one_still_get_their_own_events():
    run = Run([result("m2", "A", "C", day=2)])
    sent = run.send(result("m3", "B", "C", day=3), result("m1", "A", "B", day=1))
    assert [(e["cause"], e["offset"]) for e in sent["changes"]] == [
        ("result", 2),
        ("result", 2),
        ("restatement", 2),
    ]


def test_a_correction_stands_when_the_original_is_retried():
    original = result("m1", "A", "B", 1, 0)
    run = Run([original], [result("m1", "A", "B", 0, 1, revision=1)], [original])
    assert (run.ratings(), run.reasons()) == ({"A": 1490, "B": 1510}, [])


def test_a_restatement_names_only_the_teams_that_moved():
    run = Run([result("m1", "A", "B"), result("m2", "C", "D", day=2)])
    assert moves(run.send(result("m1", "A", "B", 0, 0, revision=1))).keys() == {"A", "B"}


def test_a_void_returns_a_team_to_its_start_and_removes_its_row():
    run = Run([result("m1", "A", "B"), result("m2", "A", "C", day=2)])
    sent = run.send(void("m1"))
    assert run.ratings() == {"A": 1510, "C": 1490}
    assert moves(sent)["B"] == (1490, 1500)
    assert None in sent["table"]


def test_a_void_that_arrives_before_its_result_still_wins():
    assert Run([void("m1")], [result("m1", "A", "B")]).table == {}


def test_matches_at_one_instant_go_by_sequence_and_then_by_id():
    events = [result("b", "A", "B"), result("a", "A", "C", sequence=1), result("ab", "A", "D")]
    history = Run(*([event] for event in events)).view().history()
    assert history.match_ids(slice(None)) == ["ab", "b", "a"]


def test_an_alias_merges_histories_until_it_is_cleared():
    run = Run([result("m1", "Swaziland", "B"), result("m2", "Eswatini", "C", day=2)])
    apart = run.ratings()
    run.send(alias("Swaziland", "Eswatini"))
    assert run.ratings().keys() == {"Eswatini", "B", "C"}
    assert run.table["default", "Eswatini"]["played"] == 2
    run.send(alias("Swaziland", "Swaziland", revision=1))
    assert run.ratings() == apart


@pytest.mark.parametrize(
    ("events", "reason"),
    [
        ([alias("X", "Y"), alias("Y", "Z"), alias("Z", "X")], "would make a cycle"),
        ([alias("A", "B")], 'play itself in match "m1"'),
        ([alias("X", "A"), result("m2", "X", "A")], "the same team by an alias"),
        ([alias("X", "Y"), alias("X", "Z")], "raise `revision`"),
        ([settings({"elo": {}, "poisson": {}}), settings({"elo": {"k": 5}})], "raise `revision`"),
        ([settings({"elo": {"kk": 5}})], 'Did you mean "elo.k"'),
        ([settings({"ello": {}})], 'Did you mean "elo"'),
        ([settings({"elo": {"k": -1}})], "elo.k cannot be -1"),
        ([settings({})], "name no model"),
    ],
)
def test_an_impossible_alias_or_setting_is_rejected_and_moves_nothing(events, reason):
    for batches in ([events], [[event] for event in events]):
        run = Run([result("m1", "A", "B")], *batches)
        assert [reason in said for said in run.reasons()] == [True]
        assert run.ratings() == {"A": 1510, "B": 1490}


def test_settings_restate_the_whole_history_of_their_pool_alone():
    run = Run([result("m1", "A", "B"), result("m1", "A", "B", pool="other")])
    sent = run.send(settings({"elo": {"k": 40}}))
    assert moves(sent) == {"A": (1510, 1520), "B": (1490, 1480)}
    assert moves(sent, "poisson")["A"][1] == 0
    assert run.table["default", "A"]["ratings"] == {"elo": 1520}
    assert run.ratings(pool="other") == {"A": 1510, "B": 1490}


def test_a_fixture_is_forecast_whenever_one_of_its_teams_moves_until_it_is_played():
    def upcoming(*events):
        return [f["match_id"] for f in run.send(*events)["forecasts"] if f["stage"] == "upcoming"]

    run = Run()
    assert upcoming(fixture("next", "A", "B")) == ["next"]
    assert upcoming(fixture("next", "A", "B")) == []
    assert upcoming(result("m1", "C", "D")) == []
    assert upcoming(result("m2", "A", "C", day=2)) == ["next"]
    assert upcoming(result("m1", "C", "D", 0, 3, revision=1)) == ["next"]
    assert upcoming(result("next", "A", "B", day=28), fixture("next", "A", "B", revision=9)) == []
    assert run.view().history().fixture_ids == []


def test_a_void_cancels_a_fixture():
    assert Run([fixture("next", "A", "B"), void("next", 0)]).view().history().fixture_ids == []


def test_the_top_probabilities_come_from_the_blend():
    events = [result(f"m{n:03}", "A", "B", None, None, outcome="home") for n in range(50)]
    forecast = Run(events).published["forecasts"][-1]
    assert forecast["model"] == "blend"
    assert forecast["p_home"] == forecast["models"]["blend"]["p_home"] > 0.8
    assert forecast["p_draw"] < 0.1


def test_a_large_restatement_is_split_under_a_brokers_record_size():
    def name(number):
        return f"{number}" + "😀" * 250

    run = Run([result(f"m{n}", name(n), name(-n - 1)) for n in range(CHANGES_IN_A_PART)])
    parts = run.send(settings({"elo": {"k": 1}, "poisson": {"rate": 0.1}}))["changes"]
    assert [(event["part"], event["parts"]) for event in parts] == [(n, 6) for n in range(1, 7)]
    assert all(len(str(event).encode()) < 900_000 for event in parts)


def test_an_unknown_pool_is_an_error_that_offers_the_nearest():
    with pytest.raises(UnknownNameError, match='Did you mean "world"'):
        Run([result("m1", "A", "B", pool="world")]).view("wrold")


def test_a_fixture_is_forecast_again_when_a_restatement_changes_a_teams_season_alone():
    run = Run(
        [
            settings({"elo": {"season_pull": 1, "season_mean": 1400}}),
            fixture("f", "A", "C", season="2"),
        ]
    )
    run.send(result("m", "A", "B", 1, 1, season="2"))
    (forecast,) = run.send(result("m", "A", "B", 1, 1, season="1", revision=1))["forecasts"]
    assert forecast["models"]["elo"]["expected"] == pytest.approx(0.36, abs=0.001)


@given(st.lists(st.tuples(st.sampled_from("ABCDE"), st.sampled_from("ABCDE")), max_size=12))
def test_any_run_of_aliases_counts_each_name_for_the_end_of_its_chain(pairs):
    def end_of(name, links):
        for _ in range(6):
            name = links.get(name, name)
        return name if links.get(name, name) == name else None

    run, links, cycles = Run([result(name, name, "other") for name in "ABCDE"]), {}, 0
    for revision, (name, same_as) in enumerate(pairs):
        run.send(alias(name, same_as, revision=revision))
        if end_of(name, links | {name: same_as}):
            links[name] = same_as
        else:
            cycles += 1
    assert len(run.reasons()) == cycles
    played = {team: row["played"] for (_, team), row in run.table.items()}
    assert played == Counter(end_of(name, links) for name in "ABCDE") | Counter(other=5)
