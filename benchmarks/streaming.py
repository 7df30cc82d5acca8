"""One worker against other stream processors, on one broker with 4 partitions.

All do one job: Elo and Poisson, and the same two events for each result. The first events that each
peer publishes are checked against ours. All but Faust are exactly-once.

The rate is results a second through a backlog, from a fifth of it to its end, so that start-up and
compiling are left out. Each backlog is sized to last several seconds.
"""

import json

import pytest

from benchmarks.figures import Figure, versus
from benchmarks.kafka_rig import (
    FAUST,
    OURS,
    PEERS_JOB,
    QUIX,
    STREAMS,
    Rig,
    as_records,
    backlog_rate,
    kafka_rig,
    made_up_results,
    subscriber,
)
from tests.support.logs import settle

BACKLOGS = {OURS: 3_000_000, STREAMS: 3_000_000, QUIX: 400_000, FAUST: 25_000}
# Only Kafka Streams gains from having several partitions to work on.
PEERS = {"16 pools": (16, [STREAMS, QUIX, FAUST]), "1 pool": (1, [STREAMS])}


def flattened(value, path=""):
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {k: v for key, inner in items for k, v in flattened(inner, f"{path}/{key}").items()}
    return {path: value}


def first_events(rig: Rig, name: str) -> dict:
    """What a processor publishes for the same few hundred results."""
    with rig.log(models=PEERS_JOB) as log, rig.processor(name, log):
        if name == OURS:
            settle(log)  # Results in one batch with new settings all get its last offset.
        results = made_up_results(0, 400, 16)
        log.append(as_records(results), results["pool"].to_list())
        topics = [log.cluster.name(topic) for topic in ("changes", "forecasts")]
        consumer = subscriber(rig.broker.servers, topics, "read_uncommitted")
        events = [json.loads(record.value()) for record in consumer.consume(800, 120)]
        consumer.close()
    assert len(events) == 800
    return flattened({f"{event['type']} {event['match_id']}": event for event in events})


def run() -> list[Figure]:
    def rate(name: str, pools: int) -> float:
        return backlog_rate(rig, name, BACKLOGS[name], pools, models=PEERS_JOB)

    figures = []
    with kafka_rig() as rig:
        expected = first_events(rig, OURS)
        for peer in (STREAMS, QUIX, FAUST):
            assert first_events(rig, peer) == pytest.approx(expected, abs=1e-9), peer
        rate(OURS, 16)  # Warms the broker's compiler, for everyone.
        for job, (pools, peers) in PEERS.items():
            ours = rate(OURS, pools)
            figures += [
                versus(f"One worker, {job}", ours, "results/s", p, rate(p, pools), 2, rate=True)
                for p in peers
            ]
    return figures
