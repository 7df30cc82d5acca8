import random
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import pytest

import stream
from stream.events.outputs import MatchChanged
from stream.library.subscribing.subscriber import Subscriber
from stream.workers.follower import writer_for
from tests.support.events import Run, alias, encoded, result, settings, void
from tests.support.logs import follow_until
from tests.support.processes import PATIENCE_S
from tests.support.servers import serving


@pytest.fixture(params=["http", "log", "path"])
def source(request, api, log):
    return {"http": api.address, "log": log, "path": log.path}[request.param]


def test_a_subscriber_loads_the_table_and_then_follows_it(api, source):
    api.send_events(result("1", "A", "B\u2028b"), result("1", "X", "Y", pool="other"))
    with stream.subscribe(source) as subscriber:
        assert subscriber.table() == api.ratings()
        assert list(subscriber.events(idle_s=0.05)) == []
        api.send_events(result("2", "X", "Y", pool="other"), result("2", "B\u2028b", "C", day=2))
        changed, forecast = islice(subscriber, 2)
        assert (changed.changes[0].team, forecast.away) == ("B\u2028b", "C")
        assert list(subscriber.table("poisson").items()) == list(api.ratings("poisson").items())


def test_teams_and_models_that_leave_the_table_leave_the_subscribers(api, source):
    api.send_events(result("1", "Old", "B"), result("2", "C", "D"))
    with stream.subscribe(source) as subscriber:
        api.send_events(alias("Old", "New"), void("2"), settings({"elo": {"k": 5}}))
        api.send_events(result("end", "New", "B", day=9))
        follow_until(subscriber, "end")
        assert subscriber.table() == api.ratings() and set(api.ratings()) == {"New", "B"}
        assert subscriber.table("poisson") == {}


def test_teams_and_models_come_and_go_though_an_even_draw_moves_no_rating(api, log):
    def even_draw(match_id, home, away):
        return result(match_id, home, away, 0, 0, neutral=True)

    api.send_events(settings({"elo": {}}), even_draw("1", "Old", "B"), even_draw("2", "C", "D"))
    with stream.subscribe(log) as subscriber:
        api.send_events(alias("Old", "New"), void("2"))
        api.send_events(settings({"elo": {}, "glicko2": {}}, revision=1))
        api.send_events(even_draw("end", "E", "F"))
        follow_until(subscriber, "end")
        expected = dict.fromkeys(("B", "E", "F", "New"), 1500)
        assert subscriber.table() == subscriber.table("glicko2") == expected


def test_subscribers_that_join_during_late_results_miss_and_double_nothing(api, source):
    dice = random.Random(1)
    events = [
        result(str(n), *dice.sample("ABCDEF", 2), dice.randrange(3), day=dice.randint(1, 20))
        for n in range(120)
    ]
    with ThreadPoolExecutor(1) as threads:
        posts = [threads.submit(api.send_events, *events[n : n + 3]) for n in range(0, 120, 3)]
        subscribers = [post.result() and stream.subscribe(source) for post in posts[::8]]
    api.send_events(result("end", "A", "B", day=28))
    for subscriber in subscribers:
        with subscriber:
            follow_until(subscriber, "end")
            assert subscriber.table() == api.ratings()


@pytest.mark.parametrize("moves", ["before the table is read", "after the table is read"])
def test_a_batch_that_lands_while_the_table_loads_counts_once(log, monkeypatch, moves):
    writer, read_table = writer_for(log), log.table_reader("default")
    events = [result("1", "A", "B"), result("2", "A", "B", day=2), result("end", "A", "B", day=3)]
    writer.append(encoded(events[:1]), ["default"])

    def racing():
        early = read_table()
        writer.append(encoded(events[1:2]), ["default"])
        return early if moves.startswith("after") else read_table()

    monkeypatch.setattr(log, "table_reader", lambda _: racing)
    subscriber = stream.subscribe(log)
    assert subscriber.table() == Run(events[:2]).ratings()
    writer.append(encoded(events[2:]), ["default"])
    assert next(iter(subscriber)).match_id == "end"


def test_a_subscriber_carries_on_through_a_server_restart(log):
    with serving(log) as api:
        subscriber = stream.subscribe(api.address)
        events = subscriber.events(idle_s=PATIENCE_S)
        api.send_events(result("1", "A", "B"))
        seen = [next(events)]
    writer_for(log).append(encoded([result("2", "A", "B", day=2)]), ["default"])
    with serving(log, port=api.base_url.port) as api, subscriber:
        seen += islice(events, 3)
        assert [event.match_id for event in seen] == ["1", "1", "2", "2"]
        assert subscriber.table() == api.ratings()


def test_a_before_that_does_not_match_raises():
    changes = Run([result(str(n), "A", "B", day=n) for n in (1, 2, 3)]).published["changes"]

    class Lossy:
        def start(self):
            return {}

        def follow(self, idle_s):
            return encoded(changes[::2])

    with pytest.raises(stream.GapError, match='elo rating of "A"'):
        list(Subscriber(Lossy(), "default"))


def test_a_server_that_has_gone_is_a_clear_error(log):
    with serving(log) as api:
        pass
    with pytest.raises(stream.RatingsError, match="Cannot reach"):
        stream.subscribe(api.address)


def test_changes_to_matches_come_to_those_who_ask_and_an_id_without_them_resumes(api, log):
    api.send_events(result("1", "A", "B"))
    earlier_id = api.read("snapshot")["event_id"].rpartition(".")[0]
    subscribers = [stream.subscribe(source, matches=True) for source in (api.address, log)]
    api.send_events(result("1", "A", "B", 2, 0, revision=1))
    for subscriber in subscribers:
        with subscriber:
            event = next(e for e in subscriber if isinstance(e, MatchChanged))
            assert (event.change, event.home_score) == ("corrected", 2)
    with api.listening(earlier_id, topic="matches") as take:
        assert take(1)[0][1]["change"] == "corrected"
