"""The Kafka worker at size: 10M results, 10,000 pools, restoring, repairs and publishing.

Rates are measured as in `streaming`. A restore is timed from the assignment until the last
partition is ready, with no snapshot.
Memory is the process's peak, all told, with the whole backlog waiting from the
start. A repair is timed from `append` until a subscriber has its event.
"""

import json
import os
import re
import statistics
import subprocess
import time
from datetime import datetime
from pathlib import Path
from unittest import mock

import polars as pl

from benchmarks.figures import Figure, versus
from benchmarks.kafka_rig import (
    OURS,
    Rig,
    as_records,
    backlog_rate,
    kafka_rig,
    made_up_results,
    progress,
    rate_between,
)
from tests.support.logs import settle
from tests.support.processes import RATINGS, wait_until

MILLION = 1_000_000
MINUTES_IN_A_DAY = 1440


def restore_seconds(rig: Rig, log, name: str = OURS) -> float:
    with rig.processor(name, log) as worker:
        wait_until(lambda: worker.output.read_text().count("Restored") == log.partitions, "", 600)
        lines = [line for line in worker.output.read_text().splitlines() if " INFO " in line]
    first, last = (datetime.fromisoformat(line.split()[0]) for line in (lines[0], lines[-1]))
    return (last - first).total_seconds()


def at_ten_million(rig: Rig) -> tuple[float, list[Figure]]:
    size = 10 * MILLION
    with rig.log(size) as log:
        with rig.processor(OURS, log) as worker:
            times, counts = progress(log, worker, size)
            settle(log)
            status = Path(f"/proc/{worker.pid}/status").read_text()
        restoring = size / restore_seconds(rig, log)
    peak = 1024 * int(re.search(r"VmHWM:\s+(\d+)", status)[1]) / size
    whole = rate_between(times, counts, size / 50, size)
    early = rate_between(times, counts, size / 50, 2 * MILLION)
    late = rate_between(times, counts, size - 2 * MILLION, size)
    return whole, [
        versus("Rate from 8M to 10M results", late, "results/s", "up to 2M", early, 0.9, rate=True),
        Figure("Peak memory at 10M results", peak, "bytes/result", goal="≤ 400", met=peak <= 400),
        versus("Restore of 10M results", restoring, "results/s", "live", whole, 3, rate=True),
    ]


def repairs(rig: Rig) -> list[Figure]:
    def milliseconds(result: pl.DataFrame, cause: str) -> float:
        cursor, start = log.end_of_outputs(["changes"]), time.perf_counter()
        log.append(as_records(result), result["pool"].to_list())
        (event,), _ = log.outputs(["changes"], cursor, wait_s=60)
        taken = 1000 * (time.perf_counter() - start)
        assert json.loads(event.value)["cause"] == cause
        time.sleep(0.05)
        return taken

    def corrected(number: int, revision: int) -> pl.DataFrame:
        return made_up_results(number, 1, 1).with_columns(revision=revision, home_score=revision)

    with rig.log(MILLION, pools=1) as log, rig.processor(OURS, log):
        settle(log)
        new, recent, first = [], [], []
        for n in range(1, 22):
            new.append(milliseconds(made_up_results(MILLION + n, 1, 1), "result"))
            recent.append(milliseconds(corrected(MILLION - MINUTES_IN_A_DAY + n, n), "restatement"))
        for n in range(1, 6):
            # The first match's effect has died away, and a restatement names only what moved.
            both = pl.concat([corrected(0, n), corrected(MILLION - n, n)])
            first.append(milliseconds(both, "restatement"))
    new, recent, first = map(statistics.median, (new, recent, first))
    job = "In a pool of 1M, correcting"
    return [
        versus(f"{job} yesterday's match (1,440 back)", recent, "ms", "a new result", new, 0.5),
        Figure(f"{job} the first match", first, "ms", goal="< 1,000", met=first < 1000),
    ]


def publishing_rate(rig: Rig) -> float:
    size, file = 2 * MILLION, rig.folder / "results.csv"
    made_up_results(0, size, 16).drop("type").write_csv(file)
    rates = []
    for _ in range(2):
        with rig.log() as log:
            where = ["--log", rig.broker.address, "--prefix", log.cluster.prefix]
            start = time.perf_counter()
            subprocess.run([*RATINGS, "publish", file, *where], check=True, capture_output=True)
            rates.append(size / (time.perf_counter() - start))
            assert sum(log.end_of_inputs().values()) >= size
    return rates[-1]


def run() -> list[Figure]:
    with kafka_rig() as rig, mock.patch.dict(os.environ, RATINGS_SNAPSHOTS="off"):
        large, figures = at_ten_million(rig)
        small = backlog_rate(rig, OURS, 2 * MILLION, 10_000)
        publishing = publishing_rate(rig)
        return [
            *figures,
            versus("10,000 pools", small, "results/s", "16 pools", large, 0.5, rate=True),
            versus(
                "`ratings publish`, 2M rows", publishing, "results/s", "worker", large, 1, rate=True
            ),
            *repairs(rig),
        ]
