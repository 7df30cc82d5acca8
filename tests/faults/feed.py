"""A seeded feed as untidy as real ones: late results, repairs, retries, bad records, and
matches that two sources report in their own ways, some of them while in play."""

import itertools
import json
import random
import threading
from datetime import datetime, timedelta

from confluent_kafka import Producer

POOLS = [f"{kind}-{number}" for kind in ("punctual", "untidy", "sourced") for number in range(4)]


def untidy_records(seed):
    """An endless run of (pool, record). No two records have the same bytes."""
    chance, recent = random.Random(seed), {pool: [] for pool in POOLS}
    sourced = {pool: two_sources(pool, chance) for pool in POOLS if pool.startswith("sourced")}
    for number in itertools.count():
        pool = chance.choice(POOLS)
        if pool in sourced:
            yield pool, json.dumps(next(sourced[pool]) | {"sent": number}).encode()
            continue
        earlier, roll = recent[pool][-200:], chance.random()
        home, away = chance.sample(range(12), 2)
        untidy = pool.startswith("untidy") and earlier
        lateness = chance.randrange(2000) if untidy and roll < 0.05 else 0
        event = {
            "type": "result",
            "pool": pool,
            "match_id": f"m{number}",
            "played_at": f"{datetime(2020, 1, 1) + timedelta(minutes=number - lateness):%FT%TZ}",
            "home": f"Team {home}",
            "away": f"Team {away}",
            "home_score": chance.randrange(5),
            "away_score": chance.randrange(4),
        }
        if roll > 0.99:
            yield pool, b'{"BAD": %d' % number
            continue
        if roll > 0.98:
            event |= {"away": event["home"], "note": "BAD"}
        elif earlier and roll > 0.95:
            event = chance.choice(earlier)
        elif untidy and roll > 0.92:
            event = chance.choice(earlier) | {"revision": number, "home_score": chance.randrange(9)}
        elif untidy and roll > 0.91:
            match_id = chance.choice(earlier)["match_id"]
            event = {"type": "void", "pool": pool, "match_id": match_id, "revision": number}
        else:
            recent[pool].append(event)
        yield pool, json.dumps(event | {"sent": number}).encode()


def two_sources(pool, chance):
    """Matches are four hours apart. The wire has its own ids and clock, and may swap the sides."""
    delayed = []
    for number in itertools.count():
        teams = [f"Team {team}" for team in chance.sample(range(12), 2)]
        sides = [(team, chance.randrange(5)) for team in teams]
        reports = []
        for source, minutes, step in (("agency", 0, 1), ("wire", 30, chance.choice([1, -1]))):
            (home, home_score), (away, away_score) = sides[::step]
            start = datetime(2020, 1, 1) + timedelta(hours=4 * number, minutes=minutes)
            named = {"pool": pool, "source": source, "match_id": f"{source}-{number}"}
            score = {"home": home, "away": away, "home_score": home_score, "away_score": away_score}
            reports.append(named | score | {"type": "result", "played_at": f"{start:%FT%TZ}"})
        first, second = chance.sample(reports, 2)
        for minute in chance.choice([(), (), (20, 70)]):
            yield first | {"type": "live", "minute": minute, "home_score": 0, "away_score": 0}
        yield first
        if chance.random() < 0.9:
            delayed.append((second, chance.choice(reports)))
        while delayed and chance.random() < 0.6:
            late, withdrawn = delayed.pop(chance.randrange(len(delayed)))
            yield late
            if chance.random() < 0.1:
                named = {field: withdrawn[field] for field in ("pool", "source", "match_id")}
                yield named | {"type": "void", "revision": 1}


class LiveFeed:
    """Sends until it is stopped. librdkafka's partitioner is not ours, so most records stray."""

    def __init__(self, servers, topic, seed, per_second=300, pools=POOLS):
        self.sent, self._failures = [], []
        self._producer = Producer(
            {
                "bootstrap.servers": servers,
                "enable.idempotence": True,
                "message.timeout.ms": 0,
                "reconnect.backoff.max.ms": 500,
                "log_level": 0,
                "on_delivery": lambda error, _: error and self._failures.append(error),
            }
        )
        self._stopping = threading.Event()
        records = (sent for sent in untidy_records(seed) if sent[0] in pools)
        self._thread = threading.Thread(target=self._send, args=(topic, records, per_second))

    def _send(self, topic, records, per_second):
        while not self._stopping.wait(10 / per_second):
            for pool, record in itertools.islice(records, 10):
                self._producer.produce(topic, record, pool)
                self.sent.append(record)
            self._producer.poll(0)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, failure, *_):
        self._stopping.set()
        self._thread.join()
        if not failure:
            assert self._producer.flush(120) == 0
            assert not self._failures
