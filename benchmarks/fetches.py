"""Folding a Kafka log with our decoder of fetches, and with aiokafka's own records."""

import time
from collections.abc import Iterator

import numpy as np
from aiokafka import AIOKafkaConsumer

from benchmarks.figures import Figure, versus
from benchmarks.kafka_rig import kafka_rig
from stream.log.contract import Inputs
from stream.log.kafka.reading import CONSUMER_OPTIONS
from stream.workers.driver import LedgerDriver
from stream.workers.folding import fold

RESULTS = 500_000


def plain_inputs(log) -> Iterator[Inputs]:
    async def start() -> AIOKafkaConsumer:
        options = log.cluster.client_options() | CONSUMER_OPTIONS
        consumer = AIOKafkaConsumer(auto_offset_reset="earliest", **options)
        await consumer.start()
        consumer.assign([log.cluster.qualified(p) for p in log.topic_partitions("results")])
        return consumer

    consumer, left = log.run(start()), RESULTS
    while left:
        for partition, records in log.run(consumer.getmany(timeout_ms=1000)).items():
            left -= len(records)
            offsets = np.array([record.offset for record in records])
            recorded_at = 1000 * np.array([record.timestamp for record in records])
            values = [record.value for record in records]
            yield Inputs(partition.partition, offsets, values, records[-1].offset + 1, recorded_at)
    log.run(consumer.stop())


def cpu_seconds(log, inputs: Iterator[Inputs]) -> float:
    start = time.process_time()
    fold(inputs, LedgerDriver(log).absorb)
    return time.process_time() - start


def run() -> list[Figure]:
    with kafka_rig() as rig, rig.log(RESULTS) as log:
        rounds = [
            (cpu_seconds(log, log.inputs({})), cpu_seconds(log, plain_inputs(log)))
            for _ in range(3)
        ]
    ours, plain = map(min, zip(*rounds, strict=True))
    return [versus("Folding 500,000 results", ours, "CPU s", "aiokafka's records", plain, 1.2)]
