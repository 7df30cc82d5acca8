"""Trust, disputes, when things were known, and dates far ahead: by library, command and HTTP."""

import io
import json
from datetime import date

import pytest

import stream
from stream import RatingsError
from stream.files.formats.opening import Document
from stream.workers.follower import writer_for
from tests.support.commands import invoke
from tests.support.events import alias, fixture, result, void
from tests.support.publishing import counts, csv, elo, table
from tests.support.servers import serving

pytestmark = pytest.mark.filterwarnings("ignore::stream.RatingsWarning")

ROWS = [f"2024-05-0{day},A,B,{day},0" for day in (1, 2, 3)]
X = Document("x", csv(*ROWS, "2024-05-04,B,C,1,0", "2024-05-05,A,C,1,1"))
Y = Document("y", csv(*ROWS, "2024-05-04,C,B,2,0"))
TRUSTING_Y = csv(*ROWS, "2024-05-04,C,B,2,0", "2024-05-05,A,C,1,1")
FAR = f"{date.today().year + 3}-01-01"
STORY = [
    result("1", "A", "B", day=1, recorded_at="2024-01-01T20:00Z"),
    fixture("f", "A", "B", played_at="2024-01-10T15:00Z", recorded_at="2024-01-02"),
    result("2", "B", "C", day=3, recorded_at="2024-01-03T20:00Z"),
    result("late", "C", "A", 5, 0, day=2, recorded_at="2024-01-10T16:00Z"),
    result("f", "A", "B", played_at="2024-01-10T15:00Z", recorded_at="2024-01-10T17:00Z"),
    void("1", 1) | {"recorded_at": "2024-02-01"},
    alias("C", "Z") | {"recorded_at": "2024-03-01"},
]


def lines(*events):
    return "\n".join(map(json.dumps, events)).encode()


def tell(log, events):
    writer = writer_for(log)
    for event in events:
        stream.publish(lines(event), writer)


@pytest.fixture
def ratings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, data in (X, Y):
        (tmp_path / name).write_bytes(data)
    return lambda line: invoke(*line.split()).output


def test_files_that_disagree_need_trust():
    with pytest.raises(RatingsError, match=r"y line 5.*x line 5.*trust"):
        table([X, Y])
    with pytest.raises(RatingsError, match='no source "z"'):
        table([X, Y], trust="z")
    assert table([X, Y], trust=["y", "x"]) == table(TRUSTING_Y)
    assert table([X, Y], trust="x") == table(X)


def test_publish_sends_trust_once_and_the_log_keeps_it(log):
    assert stream.publish([X, Y], log, trust="y").events == 10
    assert stream.publish([X, Y], log, trust="y").events == stream.publish([X, Y], log).events == 0
    assert table(log) == table(TRUSTING_Y)
    assert stream.trust(None, log, within_hours=5).trust == ["y"]
    assert stream.trust("y", log) is None
    with pytest.raises(RatingsError, match="within_hours"):
        stream.trust(None, log, within_hours=99)
    backup = io.BytesIO()
    stream.export(backup, log)
    assert table(backup.getvalue(), trust="x") == table(X)


def test_sources_and_disputes_are_the_same_from_files_and_from_a_log(log):
    for file in (X, Y):
        stream.publish(file, log, source=file.name)
    survey, [dispute] = stream.sources(log), stream.disputes(log)
    assert (survey, [dispute]) == (stream.sources([X, Y]), stream.disputes([X, Y]))
    rows = [(s.source, s.coverage, s.shared, s.first, s.outvoted) for s in survey.sources]
    assert rows == [("x", 1.0, 4, 4, 0), ("y", 0.8, 4, 0, 1)]
    claims = [(c.source, c.home_score, c.away_score, c.counts) for c in dispute.reports]
    assert (dispute.decided_by, claims) == ("arrival", [("x", 1, 0, True), ("y", 0, 2, False)])
    assert stream.disputes(log, as_of="2024-05-03") == []
    stream.correct(dispute.match_id, log, score="1-0", competition="Cup")
    assert stream.disputes(log) == []


def test_the_commands_settle_a_dispute(ratings):
    assert "0-2 (y)" in ratings("disputes x y")
    ratings("publish x --source x")
    ratings("publish y --source y")
    assert "Trusted: y, x." in ratings("sources --trust y,x")
    assert ratings("replay") in ratings("replay x y --trust y")
    assert "version 1, decided by trust" in ratings("match 2024-05-04/B/C")
    with pytest.raises(RatingsError, match="has changed"):
        ratings("void 2024-05-04/B/C --if-version 7")
    ratings("correct 2024-05-04/B/C --source x --if-version 1 --score 3-3")
    assert "No match is disputed." in ratings("disputes")
    assert "by hand" in ratings("match 2024-05-04/B/C")


def test_the_summary_says_that_vanished_rows_still_count(ratings, tmp_path):
    ratings("publish x")
    (tmp_path / "x").write_bytes(csv(*ROWS))
    assert "no longer listed, and still count:\n2024-05-04/B/C: B 1-0 C" in ratings("publish x")


@pytest.mark.parametrize(
    ("known_at", "count"), [("2024-01-03", 3), ("2024-01-10T16:00Z", 4), ("2024-02-15", 6)]
)
def test_known_at_gives_the_table_of_the_inputs_recorded_by_then(log, known_at, count):
    tell(log, STORY)
    then = table(lines(*STORY[:count]))
    assert table(log, known_at=known_at) == table(lines(*STORY), known_at=known_at) == then
    assert stream.replay(log, known_at=known_at, as_of="2024-01-02").equals(
        stream.replay(lines(*STORY[:count]), as_of="2024-01-02")
    )


def test_a_table_of_results_has_no_known_at():
    with pytest.raises(RatingsError, match="does not say when"):
        table(X, known_at="2024-01-01")


def test_a_match_keeps_the_forecasts_that_were_published(log):
    tell(log, STORY)
    record = stream.match_history("f", log)
    assert [r.recorded_at for r in record.reports] == [
        "2024-01-02T00:00:00Z",
        "2024-01-10T17:00:00Z",
    ]
    assert record.before_start.recorded_at == "2024-01-03T20:00:00Z"
    [then] = stream.predict_fixtures(log, known_at="2024-01-10T15:00Z")["p_home"]
    assert record.before_start.forecast.p_home == then != record.with_result.forecast.p_home
    early = stream.match_history("f", log, known_at="2024-01-02")
    assert (early.before_start.recorded_at, early.with_result) == ("2024-01-02T00:00:00Z", None)


def test_a_published_forecast_is_found_in_a_long_log_on_either_kind(any_log, monkeypatch):
    monkeypatch.setattr("stream.library.feeds.match_record._WORTH_HALVING", 2)
    with stream.open_log(any_log.address, any_log.prefix) as log:
        for events in ([result(f"o{n}", "C", "D") for n in range(30)], *([e] for e in STORY[:5])):
            stream.publish(lines(*events), log)
            log.wait_for_checkpoints(log.end_of_inputs(), timeout_s=120)
        record = stream.match_history("f", log)
        assert record.before_start.recorded_at == "2024-01-03T20:00:00Z"
        assert record.with_result.forecast.stage == "played"
        assert elo(log, known_at="2024-01-02") == {"A": 1510, "B": 1490}


@pytest.mark.parametrize(
    "far",
    [csv(f"{FAR},A,B,1,0"), lines(result("m", "A", "B", played_at=FAR))],
    ids=["row", "event"],
)
def test_a_result_far_ahead_is_refused_unless_it_is_allowed(log, far):
    stream.publish(X, log)
    with pytest.raises(RatingsError, match=rf"line \d: The result is dated {FAR}.*allow_future"):
        stream.publish(far, log)
    assert counts(stream.publish(far, log, skip_invalid=True)) == {"skipped": 1}
    assert stream.publish(far, log, pool="empty").new == 1
    assert stream.publish(csv(f"{FAR},B,C,,"), log, source="fixtures").fixtures == 1
    assert stream.status(log).far_ahead == []
    assert stream.publish(far, log, allow_future=True).new == 1
    assert [(f.pool, f.played_at) for f in stream.status(log).far_ahead] == [("default", FAR)]


def test_a_far_date_that_was_repaired_does_not_block_its_file(log):
    file = csv(*ROWS, f"{FAR},A,C,1,0")
    stream.publish(file, log)
    stream.correct(f"{FAR}/A/C", log, played_at="2024-05-09")
    assert stream.publish(file, log).events == 0
    with pytest.raises(RatingsError, match="over a year"):
        stream.correct(f"{FAR}/A/C", log, played_at=FAR)


def test_the_same_over_http(tmp_path):
    with stream.open_log(tmp_path / "ratings.db") as log, serving(log) as api:
        for event in STORY:
            api.send_events(event)
        assert api.ratings(known_at="2024-01-02") == {"A": 1510, "B": 1490}
        assert api.ratings() == elo(log)
        assert api.get("/api/table?known_at=soon").status_code == 422
        assert (
            api.read("match", match_id="f")["before_start"]["recorded_at"] == "2024-01-03T20:00:00Z"
        )
        assert api.read("match", match_id="f", known_at="2024-01-05")["event"]["type"] == "fixture"

        far = result("far", "A", "B", played_at=FAR)
        refused = api.post("/api/events", json=far)
        assert (refused.status_code, "`allow_future=true`" in refused.text) == (422, True)
        assert api.post("/api/events?allow_future=true", json=far).status_code == 200

        live = fixture("l", "A", "B") | {"type": "live", "minute": 70, "home_score": 2}
        api.send_events(live | {"away_score": 0})
        [playing] = api.read("live")["rows"]
        asked = api.read("forecast", home="A", away="B", minute=70, score="2-0")
        assert playing["p_home"] == pytest.approx(asked["p_home"], abs=0.01)
        api.send_events(result("l", "A", "B", day=28))
        assert api.read("live") == {"total": 0, "rows": []}

        for name, data in (X, Y):
            api.post(
                f"/api/files?name={name}&source={name}&pool=two", content=data
            ).raise_for_status()
        assert api.read("disputes", pool="two")["rows"][0]["match_id"] == "2024-05-04/B/C"
        revision = api.read("sources", pool="two")["next_revision"]
        api.send_events({"type": "sources", "pool": "two", "trust": ["y"], "revision": revision})
        assert api.read("sources", pool="two")["sources"][0]["source"] == "y"

        edited = csv(*ROWS, "2024-05-04,B,D,1,0")
        trial = api.post("/api/files?name=x&source=x&pool=two&dry_run=true", content=edited).json()
        assert trial["published"]["corrections"] == ["2024-05-04/B/C: B 1-0 C → B 1-0 D"]
        assert trial["published"]["vanished"] == ["2024-05-05/A/C: A 1-1 C"]


def test_trust_can_be_set_before_any_result(ratings):
    assert "Trusted: y, x." in ratings("sources --trust y,x")
    assert "No match is disputed." in ratings("disputes")
    ratings("publish x y")
    assert ratings("replay") in ratings("replay x y --trust y")


def test_commands_answer_from_what_was_known(ratings, tmp_path):
    for name, events in (("story.jsonl", STORY), ("early.jsonl", STORY[:3])):
        (tmp_path / name).write_bytes(lines(*events))
    ratings("publish story.jsonl")
    for question in ("replay", "predict --home A --away B", "explain --team A", "sources"):
        expected = ratings(f"{question} early.jsonl")
        assert ratings(f"{question} --known-at 2024-01-03") == expected != ratings(question)
