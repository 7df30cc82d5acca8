"""What a program hands to the library, other than a file or a frame."""

from datetime import UTC, datetime

import numpy as np
import pytest

import stream
from stream.errors import RatingsError
from stream.events.inputs import Result
from tests.support.events import contest, result
from tests.support.publishing import counts, csv, table
from tests.support.reading import described


def test_events_are_published_one_at_a_time_or_together():
    events = [contest("1", "AB", "CD"), contest("2", "A", "B", "C", day=2), result("3", "A", "D")]
    with stream.open_log(":memory:") as log:
        assert counts(stream.publish(events[0], log)) == {"new": 1}
        assert counts(stream.publish(iter(events), log)) == {"new": 2, "unchanged": 1}
        assert table(log) == table(events)
        draw = Result(match_id="4", played_at="2024-02-01", home="A", away="B", outcome="draw")
        assert counts(stream.publish(draw, log)) == {"new": 1}


def test_dicts_are_rows_and_may_hold_times_lists_and_numpy_values():
    row = {"date": datetime(2026, 9, 3, 19, 30, tzinfo=UTC), "score_a": np.int64(3), "score_b": 1}
    row |= {"team_a": np.array(["Ana", "Ben"]), "team_b": ("Cleo", "Dev")}
    assert described([row]) == ["2026-09-03T19:30 1 Ana+Ben, 2 Cleo+Dev"]
    with pytest.raises(RatingsError, match="a value of type object"):
        stream.load([row | {"note": object()}])


def test_a_bad_event_is_named_by_its_place():
    with pytest.raises(RatingsError, match="records item 2"):
        stream.load([result("1", "A", "B"), result("2", "A", "A")])


def test_players_known_by_id_are_rated_rather_than_their_teams():
    teams = {11: "red", 12: "red", 13: "blue", 14: "blue"}
    rows = [{"match_id": 1, "player_id": p, "team": t, "won": t == "red"} for p, t in teams.items()]
    assert described(rows) == ["1 11+12, 2 13+14"]


def test_a_log_is_read_by_the_address_that_it_was_written_to(tmp_path):
    file, path = csv("2024-01-01,A,B,1,0"), tmp_path / "club.db"
    stream.publish(file, path)
    assert table(path) == table([str(path)]) == table(file)
    with pytest.raises(RatingsError, match="ratings export --log"):
        stream.publish(path, tmp_path / "other.db")
