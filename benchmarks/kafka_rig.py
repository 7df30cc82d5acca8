"""A broker, made-up results, and the processors that the Kafka benchmarks run on it."""

import io
import json
import os
import re
import subprocess
import sys
import tarfile
import tempfile
import time
import uuid
from collections.abc import Callable
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

import numpy as np
import polars as pl
from confluent_kafka import Consumer, TopicPartition
from confluent_kafka.admin import AdminClient

from stream import open_log
from tests.support.processes import RATINGS, ROOT, Broker

OURS, QUIX, FAUST, STREAMS = "Rating Stream", "Quix Streams", "plain Faust", "Kafka Streams"
RELEASED, RELEASED_COMMIT = "0.1.0", "a782b4b"
PEERS_JOB = {"poisson": {}, "elo": {"trial": True}}
"""The settings with which we publish what the peers do: two models, and no blend."""
TEAMS_IN_A_POOL = 20
_APPENDED_AT_ONCE = 250_000


def made_up_results(first: int, count: int, pools: int, minutes_apart: int = 1) -> pl.DataFrame:
    """Each has its own id and its own time, as in a live feed."""
    chance, number = np.random.default_rng(first), pl.col("number")
    home = chance.integers(0, TEAMS_IN_A_POOL, count)
    drawn = {
        "number": np.arange(first, first + count),
        "pool": chance.integers(0, pools, count),
        "home": home,
        "away": (home + chance.integers(1, TEAMS_IN_A_POOL, count)) % TEAMS_IN_A_POOL,
        "home_score": chance.poisson(1.5, count),
        "away_score": chance.poisson(1.2, count),
    }
    return pl.DataFrame(drawn).select(
        type=pl.lit("result"),
        pool=pl.format("league-{}", "pool"),
        match_id=pl.format("match-{}", number),
        played_at=(
            pl.lit(datetime(2000, 1, 1)) + pl.duration(minutes=number * minutes_apart)
        ).dt.strftime("%FT%TZ"),
        home=pl.format("Football Club {}", "home"),
        away=pl.format("Football Club {}", "away"),
        home_score="home_score",
        away_score="away_score",
    )


Feed = Callable[[int, int, int], pl.DataFrame]


def as_records(results: pl.DataFrame) -> list[bytes]:
    return results.write_ndjson().encode().splitlines()


def released_source() -> Path:
    """Kept in the environment, so that its kernels are compiled only once."""
    folder = Path(sys.prefix, f"rating-stream-{RELEASED_COMMIT}")
    if not folder.exists():
        archive = subprocess.check_output(["git", "archive", RELEASED_COMMIT, "stream"], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
    return folder


class Rig:
    def __init__(self, broker: Broker, folder: Path) -> None:
        self.broker, self.folder = broker, folder

    @contextmanager
    def log(self, results: int = 0, pools: int = 16, models=None, feed: Feed = made_up_results):
        """New topics, holding a backlog. Pools have the default models unless given others."""
        prefix = f"bench-{uuid.uuid4().hex[:8]}."
        with open_log(self.broker.address, prefix) as log:
            if models:
                names = [f"league-{pool}" for pool in range(pools)]
                events = ({"type": "settings", "pool": name, "models": models} for name in names)
                log.append([json.dumps(event).encode() for event in events], names)
            for first in range(0, results, _APPENDED_AT_ONCE):
                some = feed(first, min(_APPENDED_AT_ONCE, results - first), pools)
                log.append(as_records(some), some["pool"].to_list())
            yield log
        admin = AdminClient({"bootstrap.servers": self.broker.servers})
        ours = [topic for topic in admin.list_topics(timeout=30).topics if prefix in topic]
        for deleting in admin.delete_topics(ours).values():
            deleting.result()

    @contextmanager
    def processor(self, name: str, log, commit_ms: int = 1000):
        """Yields the process. What it logs is in its `output` file.

        `commit_ms` is for Kafka Streams, which gets through a backlog fastest with few commits.
        """
        where = [self.broker.servers, log.cluster.prefix]
        if name in (OURS, RELEASED):
            command = [
                *RATINGS,
                "worker",
                "rate",
                "--log",
                self.broker.address,
                "--prefix",
                where[1],
            ]
        elif name == STREAMS:
            jars = [sys.executable, ROOT / "deploy/local-kafka", "classpath", "--version=4.4.0"]
            command = ["java", "-XX:+UseParallelGC", "-cp", subprocess.check_output(jars).strip()]
            command += [ROOT / "benchmarks/peers/OnKafkaStreams.java", *where, str(commit_ms)]
        else:
            module = {QUIX: "on_quix", FAUST: "on_faust"}[name]
            command = [sys.executable, "-m", f"benchmarks.peers.{module}", *where]
        env = os.environ | {"PYTHONPATH": str(released_source() if name == RELEASED else ROOT)}
        with tempfile.NamedTemporaryFile(dir=self.folder) as output:
            process = subprocess.Popen(
                command, cwd=self.folder, env=env, stdout=output, stderr=output
            )
            process.output = Path(output.name)
            try:
                yield process
            except BaseException:
                print(process.output.read_text()[-3000:], file=sys.stderr)
                raise
            finally:
                process.terminate()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(5)
                process.kill()
                process.wait()


@contextmanager
def kafka_rig():
    with tempfile.TemporaryDirectory() as folder, Broker(folder) as broker:
        yield Rig(broker, Path(folder))


def subscriber(servers: str, topics: list[str], isolation: str) -> Consumer:
    options = {"group.id": "bench", "enable.auto.commit": False, "isolation.level": isolation}
    consumer = Consumer({"bootstrap.servers": servers, "fetch.wait.max.ms": 50, **options})
    consumer.assign([TopicPartition(topic, p, 0) for topic in topics for p in range(4)])
    return consumer


def peak_bytes(process) -> int:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return 1024 * int(re.search(r"VmHWM:\s+(\d+)", status)[1])


def progress(log, process, results: int) -> tuple[np.ndarray, np.ndarray]:
    """The times at which more forecasts had been written, and their counts, to the last one."""
    places, times, counts = log.topic_partitions("forecasts"), [], [0]
    deadline = time.monotonic() + 900
    while counts[-1] < results:
        assert process.poll() is None and time.monotonic() < deadline, "the processor stopped"
        if (count := sum(log.ends(places).values())) > counts[-1]:
            times.append(time.monotonic())
            counts.append(count)
        time.sleep(0.05)
    return np.array(times), np.array(counts[1:])


def rate_between(times: np.ndarray, counts: np.ndarray, start: float, end: float) -> float:
    first, last = np.searchsorted(counts, [start, end])
    return float((counts[last] - counts[first]) / (times[last] - times[first]))


def backlog_rate(rig: Rig, name: str, results: int, pools: int, **backlog) -> float:
    """Results a second, from a fifth of a backlog to its end."""
    with rig.log(results, pools, **backlog) as log, rig.processor(name, log) as process:
        return rate_between(*progress(log, process, results), results / 5, results)
