"""Starting on a long log: `python -m benchmarks.snapshots [--results N] [--only sqlite|kafka]`.

- Commands: `ratings correct` of a recent match and `ratings replay`, as processes, on a SQLite log
  of one pool, against the same on 1,000 results. Medians of five, taking turns, after one run.
- A worker is timed from the assignment until its last partition is restored: after it was stopped,
  after it was killed with 50,000 results rated since, and with no snapshot, as on a new machine.
  For that, 0.1.0 gets the same results on the same broker. It runs two models to our three, and
  each figure is the better of two.
"""

import argparse
import itertools
import os
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks.__main__ import line
from benchmarks.figures import Figure, median_seconds, versus
from benchmarks.kafka_rig import (
    OURS,
    RELEASED,
    Rig,
    as_records,
    kafka_rig,
    made_up_results,
)
from benchmarks.scale import restore_seconds
from stream import open_log
from stream.ledger.events.ratings import add_table_rows
from stream.ledger.outbox import Outbox
from stream.workers.follower import Follower
from tests.support.logs import settle
from tests.support.processes import RATINGS, wait_until

AT_ONCE, SINCE_THE_SNAPSHOT = 250_000, 50_000


def snapshots_in(place: object):
    return mock.patch.dict(os.environ, RATINGS_SNAPSHOTS=str(place))


def write_log(path: Path, results: int, records) -> float:
    """Of one pool. Only its table is published, which is quicker. Returns the time of one fold."""
    with open_log(path) as log:
        for first in range(0, results, AT_ONCE):
            log.append(records(first, min(AT_ONCE, results - first)), [])
        follower, outbox = Follower(log), Outbox()
        with mock.patch.object(follower, "save_snapshot"):
            [folding_s] = median_seconds(follower.catch_up, repeats=1)
        follower.save_snapshot()
        ledger = follower.ledger
        teams = np.arange(len(ledger.store.teams))
        states = ledger.ratings.teams(ledger.settings_of(0), teams)
        add_table_rows(outbox, ledger.store, teams, states)
        log.commit(outbox, results)
    return folding_s


def league(first: int, count: int) -> list[bytes]:
    return as_records(made_up_results(first, count, 1))


def commands(folder: Path, results: int) -> list[Figure]:
    sizes, goals = (results, 1_000), itertools.count(10)
    folding_s, _ = (write_log(folder / f"{size}.db", size, league) for size in sizes)

    def command(name: str, size: int):
        def run_it() -> None:
            given = [f"match-{size - 10}", "--score", f"{next(goals)}-0"] * (name == "correct")
            where = ["--log", folder / f"{size}.db"]
            subprocess.run([*RATINGS, name, *given, *where], check=True, capture_output=True)

        return run_it

    figures = [Figure(f"Folding {results:,} results on SQLite", results / folding_s, "results/s")]
    for name in ("correct", "replay"):
        jobs = [command(name, size) for size in sizes]
        median_seconds(*jobs, repeats=1)
        large, small = median_seconds(*jobs, repeats=5)
        job = f"`ratings {name}` on {results:,} results"
        figures.append(Figure(job, large, "s", "on 1,000", small, "≤ 1.5x", large <= 1.5 * small))
    on_disk = sum(512 * path.stat().st_blocks for path in (folder / "snapshots").iterdir())
    return [*figures, Figure("Its snapshot", on_disk / results, "bytes/result")]


@contextmanager
def rated_log(rig: Rig, name: str, results: int):
    with rig.log(results) as log:
        with rig.processor(name, log) as process:
            ends = log.end_of_inputs()
            wait_until(lambda: log.checkpoints() == ends, "the backlog", 3600)
            process.terminate()
            process.wait()
        yield log


def cold_rate(rig: Rig, name: str, log) -> float:
    with snapshots_in("off"):
        seconds = min(restore_seconds(rig, log, name) for _ in range(2))
    return sum(log.end_of_inputs().values()) / seconds


def worker(results: int) -> list[Figure]:
    with kafka_rig() as rig:
        with rated_log(rig, RELEASED, results) as log:
            their_rate = cold_rate(rig, RELEASED, log)
        with rated_log(rig, OURS, results) as log:
            stopped_s = restore_seconds(rig, log)
            with rig.processor(OURS, log) as process:
                more = made_up_results(results, SINCE_THE_SNAPSHOT, 16)
                log.append(as_records(more), more["pool"].to_list())
                settle(log)
                process.kill()
            time.sleep(1)
            killed_s, rate = restore_seconds(rig, log), cold_rate(rig, OURS, log)
    job = f"A worker restoring {results:,} results"
    return [
        Figure(f"{job}, after a stop", stopped_s, "s", goal="< 3", met=stopped_s < 3),
        Figure(f"{job}, after a kill", killed_s, "s", goal="< 3", met=killed_s < 3),
        versus(f"{job}, on a new machine", rate, "results/s", RELEASED, their_rate, 2, rate=True),
    ]


def run(results: int = 1_000_000, only: str | None = None) -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder, snapshots_in(Path(folder, "snapshots")):
        figures = [] if only == "kafka" else commands(Path(folder), results)
        return figures + ([] if only == "sqlite" else worker(results))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Time starting on a long log.")
    parser.add_argument("--results", type=int, default=1_000_000)
    parser.add_argument("--only", choices=["sqlite", "kafka"])
    print(*map(line, run(**vars(parser.parse_args()))), sep="\n")
