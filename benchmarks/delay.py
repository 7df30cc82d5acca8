"""How soon a subscriber hears of a result, beside Kafka Streams on the job of `streaming`.

The delay runs from just before a producer sends a result until a `read_committed` subscriber has
its `rating-changed` event, after a warm-up at the same rate. Kafka Streams' delay is mostly the
time between its commits, so that is cut from its default of 100 ms to 10.
"""

import json
import threading
import time

import numpy as np
from confluent_kafka import Producer

from benchmarks.figures import Figure, versus
from benchmarks.kafka_rig import (
    OURS,
    PEERS_JOB,
    STREAMS,
    Rig,
    as_records,
    kafka_rig,
    made_up_results,
    subscriber,
)

WARM_UP_S, MEASURED_S, COMMIT_MS = 8, 12, 10


def delays_ms(rig: Rig, name: str, per_second: int) -> np.ndarray:
    results = made_up_results(0, 1 + per_second * (WARM_UP_S + MEASURED_S), 16)
    records, pools, sent_at = as_records(results), results["pool"].to_list(), []
    with rig.log(models=PEERS_JOB) as log, rig.processor(name, log, COMMIT_MS):
        options = {"linger.ms": 0, "partitioner": "murmur2", "socket.nagle.disable": True}
        producer = Producer({"bootstrap.servers": rig.broker.servers, **options})
        consumer = subscriber(rig.broker.servers, [log.cluster.name("changes")], "read_committed")

        def send(numbers: range) -> None:
            start = time.perf_counter()
            for number in numbers:
                time.sleep(max(0, start + (number - numbers[0]) / per_second - time.perf_counter()))
                sent_at.append(time.perf_counter())
                producer.produce(log.cluster.name("results"), records[number], pools[number])
                producer.poll(0)
            producer.flush()

        send(range(1))
        assert consumer.poll(120), "the processor did not start"
        sender = threading.Thread(target=send, args=[range(1, len(records))])
        sender.start()
        delays = np.zeros(len(records))
        for _ in records[1:]:
            event, now = consumer.poll(30), time.perf_counter()
            number = int(json.loads(event.value())["match_id"].removeprefix("match-"))
            delays[number] = 1000 * (now - sent_at[number])
        sender.join()
        consumer.close()
    return delays[1 + per_second * WARM_UP_S :]


def run() -> list[Figure]:
    figures = []
    with kafka_rig() as rig:
        delays_ms(rig, OURS, 2000)  # Warms the broker's compiler, for both.
        for per_second in (20, 2000):
            ours, theirs = (
                np.percentile(delays_ms(rig, name, per_second), [50, 99])
                for name in (OURS, STREAMS)
            )
            job = f"Publish to subscriber at {per_second:,} results/s"
            figures.append(Figure(f"{job}, p50", ours[0], "ms", STREAMS, theirs[0]))
            figures.append(versus(f"{job}, p99", ours[1], "ms", STREAMS, theirs[1], 1))
    return figures
