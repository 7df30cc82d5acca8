"""Each feature through each interface, on 1,000, 100,000 and 1,000,000 made-up results.

The library gets a frame or a file, the command that file or a Kafka log, and the server a SQLite
log that has just changed, so that no answer is cached. Two feeds have that many reports, and five v
five that many players in all. Commands are timed as whole processes. A figure is the time at the
largest size, and its goal is to grow no faster than the input.
"""

import subprocess
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import polars as pl

import stream
from benchmarks.feature_list import OF_PAIRS, OF_SIDES, OF_TWO_FEEDS, Feature
from benchmarks.figures import Figure
from benchmarks.kafka_rig import Rig, kafka_rig, made_up_results
from benchmarks.made_up_feeds import five_v_five, two_feeds
from tests.support.events import fixture
from tests.support.logs import settle
from tests.support.processes import RATINGS, Worker
from tests.support.servers import serving_process

SIZES = (1_000, 100_000, 1_000_000)

Steps = Iterator[tuple[str, str, Callable[[], object]]]
"""Each feature, its interface, and the call to time."""


def command(*words: object) -> None:
    ran = subprocess.run([*RATINGS, *map(str, words)], capture_output=True, text=True)
    assert ran.returncode == 0, (words, ran.stderr)


def over_http(client, feature: Feature) -> None:
    if feature.path.startswith("jobs/"):
        job = client.post(f"/api/{feature.path}", json=feature.query).json()
        assert client.finished(job)["result"]
    else:
        client.read(feature.path, **feature.query)


def through_each_interface(
    rig: Rig, features: dict[str, Feature], results: pl.DataFrame | Path, file: Path, kind: str
) -> Steps:
    for name, feature in features.items():
        yield name, "library", partial(feature.library, results)
        yield name, "file", partial(command, *feature.command, file)

    sqlite = ["--log", file.with_suffix(".db")]
    yield f"`publish` {kind}", "SQLite", partial(command, "publish", file, *sqlite)
    yield f"`publish` {kind} again", "SQLite", partial(command, "publish", file, *sqlite)
    with serving_process(*sqlite) as client:
        for name, feature in features.items():
            client.send_events(fixture(name, "A", "B"))
            yield name, "HTTP", partial(over_http, client, feature)

    kafka = ["--log", rig.broker.address, "--prefix", f"{file.stem}."]
    yield f"`publish` {kind}", "Kafka", partial(command, "publish", file, *kafka)
    rating, valuing = (Worker(job, *kafka[1::2], rig.folder) for job in ("rate", "value"))
    with rating, valuing, stream.open_log(*kafka[1::2]) as log:
        valuing.wait_until_ready()
        settle(log)
        for name, feature in features.items():
            yield name, "Kafka", partial(command, *feature.command, *kafka)
        yield f"`verify` {kind}", "Kafka", partial(command, "verify", *kafka)


def steps(rig: Rig, size: int, name: str) -> Steps:
    frame = made_up_results(0, size, 1).drop("type", "pool")
    frame = frame.with_columns(competition=pl.format("cup {}", pl.int_range(pl.len()) % 6))
    frame.write_csv(file := rig.folder / f"{name}.csv")
    yield from through_each_interface(rig, OF_PAIRS, frame, file, "pairs")
    yield "`fit`", "library", partial(stream.fit, frame, model="elo")
    yield "`inspect`", "library", partial(stream.inspect, frame)
    yield "`inspect`", "file", partial(command, "inspect", file)

    sqlite, then = ["--log", file.with_suffix(".db")], datetime.now(UTC).isoformat()
    yield "`correct`", "SQLite", partial(command, "correct", "match-7", "--score=9-0", *sqlite)
    yield "`--known-at`", "SQLite", partial(command, "replay", "--known-at", then, *sqlite)
    with serving_process(*sqlite) as client:
        yield "`--known-at`", "HTTP", partial(client.read, "table", known_at=then)

    for kind, features, events in (
        ("two feeds", OF_TWO_FEEDS, two_feeds(0, size, 1)),
        ("five v five", OF_SIDES, five_v_five(0, size // 10, 1)),
    ):
        file = rig.folder / f"{name}-{kind.replace(' ', '-')}.jsonl"
        events.drop("pool").write_ndjson(file)
        yield from through_each_interface(rig, features, file, file, kind)


def run() -> list[Figure]:
    seconds = defaultdict(list)
    with kafka_rig() as rig:
        # Some kernels are compiled only for larger inputs.
        for _, _, call in steps(rig, SIZES[1], "warm-up"):
            call()
        for size in SIZES:
            for feature, interface, call in steps(rig, size, f"size-{size}"):
                start = time.perf_counter()
                call()
                seconds[f"{feature}, {interface}"].append(time.perf_counter() - start)
    return [
        Figure(
            f"{job}: {small:.2g} s, {medium:.2g} s, and",
            large,
            "s",
            goal="≤ 12x the last",
            met=large <= 12 * medium,
        )
        for job, (small, medium, large) in sorted(seconds.items())
    ]
