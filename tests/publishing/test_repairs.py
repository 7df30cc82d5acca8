import io

import polars as pl
import pytest

import stream
from stream import RatingsError, publish
from tests.support.publishing import HEADER, csv, elo, table

ROWS = ["2024-05-04,A,B,1,0", "2024-05-05,A,C,1,0"]
FIRST = "2024-05-04/A/B"


@pytest.fixture(autouse=True)
def published(log):
    publish(csv(*ROWS, "2024-06-01,B,C,,"), log)


def test_a_void_match_is_as_if_never_played(log):
    assert stream.void(FIRST, log).revision == 1
    assert elo(log) == {"A": 1510, "C": 1490}
    assert stream.void(FIRST, log) is None


def test_correct_brings_back_a_void_match(log):
    stream.void(FIRST, log)
    stream.correct(FIRST, log)
    assert table(log) == table(csv(*ROWS))


def test_correct_takes_a_forms_text_and_sends_nothing_twice(log):
    form = {"home_score": "0", "away_score": "3", "played_at": "2024-05-06", "neutral": "false"}
    assert stream.correct(FIRST, log, **form).revision == 1
    assert stream.correct(FIRST, log, **form) is None
    assert table(log) == table(csv(ROWS[1], "2024-05-06,A,B,0,3"))


def test_correct_gives_a_fixture_its_result(log):
    stream.correct("2024-06-01/B/C", log, outcome="draw")
    [history] = stream.load(log)
    assert (len(history.matches), history.fixture_ids) == (3, [])
    assert publish(csv(*ROWS, "2024-06-01,B,C,,"), log).events == 0


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"score": "four"}, "two whole numbers"),
        ({"home_score": -1}, "not valid"),
        ({"away": "A"}, "cannot play itself"),
        ({"score": "1-0", "outcome": "away"}, "contradicts"),
        ({"played_at": "May"}, "not a date"),
        ({"scor": "1-0"}, 'Did you mean "score"'),
        ({}, "Say what to change"),
    ],
)
def test_a_bad_correction_is_refused_and_not_sent(log, changes, message):
    with pytest.raises(RatingsError, match=message):
        stream.correct(FIRST, log, **changes)
    assert log.end_of_inputs() == {0: 3}


def test_an_unknown_match_gets_the_nearest_ids(log):
    with pytest.raises(RatingsError, match=f'Did you mean "{FIRST}"'):
        stream.void("2024-05-04/a/b", log)


def test_an_id_in_two_pools_needs_the_pool(log):
    publish(csv(*ROWS), log, pool="cup")
    with pytest.raises(RatingsError, match="`pool`"):
        stream.void(FIRST, log)
    assert stream.void(FIRST, log, pool="cup").pool == "cup"


def test_an_alias_can_be_made_and_cleared(log):
    stream.alias("A", "Z", log)
    assert set(elo(log)) == {"Z", "B", "C"}
    assert stream.alias("A", "Z", log) is None
    stream.alias("A", "A", log)
    assert table(log) == table(csv(*ROWS))


@pytest.mark.parametrize(("names", "message"), [("AB", "play itself"), ("XY", "no team")])
def test_an_impossible_alias_is_refused_and_not_sent(log, names, message):
    with pytest.raises(RatingsError, match=message):
        stream.alias(*names, log)
    assert log.end_of_inputs() == {0: 3}


def test_settings_build_on_those_before(log):
    stream.settings(log, settings={"elo": {"k": 40}})
    now = stream.settings(log, model="elo", settings={"elo": {"initial": 1000}})
    assert (now.revision, now.models) == (1, {"elo": {"k": 40, "initial": 1000}})
    assert stream.settings(log) == now
    assert elo(log)["B"] == 980


def test_an_export_restores_the_log_and_what_each_source_published(log, tmp_path):
    stream.correct(FIRST, log, score="0-2")
    stream.alias("C", "Z", log)
    stream.settings(log, settings={"elo": {"k": 40}})
    log.append([b"not JSON", b'{"type": "void",\n "match_id": "x"}'], ["default"] * 2)
    with pytest.warns(stream.RatingsWarning, match="rejected: 1"):
        assert stream.export(tmp_path / "backup.jsonl", log) == 7
    with stream.open_log(":memory:") as restored:
        publish(tmp_path / "backup.jsonl", restored)
        assert table(restored) == table(log) == table(tmp_path / "backup.jsonl")
        assert publish(csv(*ROWS, "2024-06-01,B,C,,"), restored).events == 0


def test_a_failed_export_leaves_the_last_backup(log, tmp_path):
    (tmp_path / "backup.jsonl").write_text("precious")
    with pytest.raises(RatingsError, match="no pool"):
        stream.export(tmp_path / "backup.jsonl", log, pool="cup")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["precious"]
    assert stream.export(io.BytesIO(), log, pool="default") == 3


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_exported_matches_read_back_with_the_same_names(log, tmp_path, suffix):
    names = ["=1+1", "'=x", "@home", "-", "NA", "1860", 'a,"b"/c', "'s-Hertogenbosch"]
    rows = [("2024-07-01", name, "A", 1, 0) for name in names]
    publish(pl.DataFrame(rows, schema=HEADER.split(","), orient="row"), log)
    stream.export(path := tmp_path / f"matches.{suffix}", log)
    assert table(path) == table(log)
    assert set(names) < set(elo(path))
    if suffix == "csv":
        assert ",'=1+1," in path.read_text()
