import signal

import pytest

from stream.demo import made_up_league
from stream.web import feed, limits
from tests.support.events import result
from tests.support.processes import PATIENCE_S, wait_until
from tests.support.servers import serving, serving_process


def results(numbers, **more):
    return [result(f"{n:06}", f"T{n % 5}", f"U{n % 7}", n % 3, **more) for n in numbers]


def names(messages):
    return [(event["type"], int(event["match_id"])) for _, event in messages]


def test_a_stream_has_the_changes_and_forecasts_of_its_pool_from_now_on(api):
    api.send_events(*results([0]))
    with api.listening(pool="default") as take:
        api.send_events(*results([1], pool="other"), *results([2]))
        assert names(take(2)) == [("rating-changed", 2), ("forecast", 2)]


def test_a_stream_can_follow_one_team_whatever_its_name(api):
    team = 'The "A" \\ é'
    with api.listening(team=team, topic="changes") as take:
        api.send_events(result("1", f"{team}2", "B"), result("2", "B", team, day=2))
        assert names(take(1)) == [("rating-changed", 2)]


def test_resuming_after_any_event_gives_exactly_the_rest_across_a_restart(log):
    with serving(log) as api, api.listening() as take:
        for batch in ([0, 1, 2], [3], [4, 5]):
            api.send_events(*results(batch))
        seen = [(take.greeting, None), *take(12)]
        with api.listening(seen[5][0]) as again:
            assert again(7) == seen[6:]
    with serving(log) as api:
        api.send_events(*results([6]))
        for count, (last_id, _) in enumerate(seen):
            with api.listening(last_id) as take:
                expected = [*names(seen[count + 1 :]), ("rating-changed", 6), ("forecast", 6)]
                assert names(take(len(expected))) == expected


def test_a_client_that_stalls_past_the_ring_delays_nobody_and_loses_nothing(log, monkeypatch):
    monkeypatch.setattr(feed, "RING_SLICES", 2)
    count = 20_000
    with serving(log) as api, api.listening() as stalled, api.listening(topic="changes") as quick:
        for start in range(0, count, 5_000):
            api.send_events(*results(range(start, start + 5_000)))
            assert names(quick(5_000))[-1] == ("rating-changed", start + 4_999)
        received = names(stalled(2 * count))
    for kind in ("rating-changed", "forecast"):
        assert [number for name, number in received if name == kind] == list(range(count))


@pytest.mark.parametrize("last_id", ["5.5.0", "1.1", "abc", "-1.0.0"])
def test_an_id_from_another_log_is_refused(api, last_id):
    assert api.get("/api/stream", headers={"Last-Event-ID": last_id}).status_code == 409


def test_streams_are_limited_and_one_that_closes_frees_its_place(api, monkeypatch):
    monkeypatch.setattr(limits, "MAX_STREAMS", 1)
    with api.listening():
        assert api.get("/api/stream").status_code == 429
    wait_until(lambda: api.server.service.feed.clients == 0)


def test_the_demo_plays_live_from_a_log_that_it_removes(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with serving_process("--demo") as api, api.listening("0", topic="changes") as take:
        played = len(made_up_league().played)
        assert take(played + 1)[-1][1]["match_id"] == made_up_league().to_come[0].match_id
        assert list(tmp_path.glob("*/demo.db"))
    assert not list(tmp_path.glob("*/demo.db"))


def test_an_acknowledged_post_survives_a_kill_and_a_term_ends_open_streams(tmp_path):
    with serving_process("--log", tmp_path / "log.db") as api:
        api.send_events(*results([0]))
        api.process.kill()
    with serving_process("--log", tmp_path / "log.db") as api, api.listening("0") as take:
        assert set(api.ratings()) == {"T0", "U0"}
        assert names(take(2)) == [("rating-changed", 0), ("forecast", 0)]
        api.process.send_signal(signal.SIGTERM)
        assert api.process.wait(PATIENCE_S) == 0
