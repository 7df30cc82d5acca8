"""A backup without a person's name."""

import io
import json
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import stream
from stream import RatingsError
from tests.support.events import alias, fixture, result, void
from tests.support.publishing import csv, table

QUIET = {"warn": lambda _: None}


def lines(*events):
    return "\n".join(map(json.dumps, events)).encode()


def without(name, log, **options):
    file = io.BytesIO()
    stream.export(file, log, forget=name, **QUIET | options)
    return file.getvalue()


def ratings(results, *hidden):
    def shown(team):
        return "?" if team in hidden or team.startswith("forgotten-") else team

    return sorted((row.model, shown(row.team), row.rating) for row in table(results))


def test_no_trace_is_left_in_names_ids_sides_labels_sources_settings_or_notes(log):
    stream.publish(csv("2024-01-01,Ann Lee,Bob,2,1", "2024-01-01,Zed,Ann Lee,0,3"), log)
    stream.correct("2024-01-01/Ann Lee/Bob", log, score="2-2")
    sides = [{"players": ["Bob", "Ann Lee"], "place": 1}, {"players": ["Cy", "Zed"], "place": 2}]
    events = lines(
        result("lee-v-cy", "Annie", "Cy", day=2, note="Mrs Lee was late"),
        alias("Annie", "Ann Lee"),
        {"type": "result", "match_id": 7, "played_at": "2024-01-03", "sides": sides},
        result("v1", "Bob", "Cy", day=4, labels={"judge": "Ann Lee"}, source="ann_lee.csv"),
        result("v2", "Bob", "Cy", day=5, umpire={"name": "ANN LEE"}),
        fixture("ann-lee-final", "Zed", "Ann Lee"),
        void("2024-01-01/Zed/Ann Lee", 1),
        {
            "type": "settings",
            "models": {"elo": {"initial_ratings": {"Ann Lee": 1700}}, "skill": {}},
        },
    )
    assert stream.publish(events, log).conflicts == 0
    warnings = []
    backup = without("Ann Lee", log, warn=warnings.append)
    assert b"ann" not in backup.lower()
    assert b"lee" not in backup.lower()
    assert ratings(backup) == ratings(log, "Ann Lee")
    assert warnings == ["These count as the same person, and were replaced too: Annie."]


DECOMPOSED = unicodedata.normalize("NFD", "Åsa Lind")


@pytest.mark.parametrize(
    "fields",
    [
        {"status": "Åsa Lind retired"},
        {"note": "Umpire:\nÅsa Lind"},
        {"note": DECOMPOSED},
        {"Åsa Lind": "present"},
        {"stats": {"home_shots": 3, "kept_by": "Åsa Lind"}},
        {"labels": {"judge": f"by {DECOMPOSED}"}},
        {"labels": {"Åsa Lind": True}},
        {"labels": ["Åsa Lind"]},
        {"numbers": {"Åsa Lind's marks": [3, 4]}},
    ],
    ids=str,
)
def test_no_trace_is_left_however_another_event_mentions_them(log, fields):
    stream.publish(lines(result("1", "Åsa Lind", "Bob"), result("2", "Cy", "Bob", **fields)), log)
    backup = without("Åsa Lind", log)
    assert b"Lind" not in backup
    assert ratings(backup) == ratings(log, "Åsa Lind")


def test_a_status_that_is_also_a_players_initials_keeps_its_meaning(log):
    stream.publish(lines(result("1", "HT", "Bob"), result("2", "Cy", "Bob", status="HT")), log)
    assert ratings(without("HT", log)) == ratings(log, "HT")


def test_a_namesake_and_other_peoples_events_are_untouched(log):
    stream.publish(csv("2024-01-01,Ann,Bob,2,1", "2024-01-02,Ann Lee,Bob,0,3"), log)
    stream.void("2024-01-02/Ann Lee/Bob", log)
    whole = io.BytesIO()
    stream.export(whole, log)
    assert without("Ann", log).splitlines()[1:] == whole.getvalue().splitlines()[1:]


def test_an_unknown_name_is_an_error_and_writes_no_file(log, tmp_path):
    stream.publish(csv("2024-01-01,Ann Lee,Bob,2,1"), log)
    with pytest.raises(RatingsError, match='Did you mean "Ann Lee"'):
        stream.export(tmp_path / "backup.jsonl", log, forget="Ann Lea")
    assert list(tmp_path.iterdir()) == []


_games = st.tuples(
    st.permutations(["Abe", "Mia", "Miz", "Zoë"]),
    st.sampled_from(["{}/{}", "d/{}/{}", "{}", "{1}{0}", "d/{}/{}/2"]),
    st.integers(0, 2),
)


@settings(max_examples=25)
@given(st.lists(_games, min_size=1, max_size=8))
def test_matches_that_only_their_ids_put_in_order_keep_that_order(games):
    events = {"Mia": result("Mia", "Mia", "Abe")}
    for (home, away, *_), form, score in games:
        events.setdefault(key := form.format(home, away), result(key, home, away, score, 1))
    with stream.open_log(":memory:") as log:
        stream.publish(lines(*events.values()), log, **QUIET)
        backup = without("Mia", log)
        assert b"Mia" not in backup
        assert ratings(backup) == ratings(log, "Mia")
