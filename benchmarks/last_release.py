"""What a pool with one source pays for all that was added, beside the worker of 0.1.0.

Both get the backlog of `streaming`, and run Elo and Poisson with no blend. They take turns, and
each figure is the better of two rounds. Memory is the process's peak. It needs the git history.

Each release's `ratings demo` is timed twice with no compiled kernels, and the better counts.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.figures import Figure, versus
from benchmarks.kafka_rig import (
    OURS,
    PEERS_JOB,
    RELEASED,
    Rig,
    kafka_rig,
    peak_bytes,
    progress,
    rate_between,
    released_source,
)
from tests.support.processes import ROOT

RESULTS = 2_000_000
MODELS = {OURS: PEERS_JOB, RELEASED: {"poisson": {}, "elo": {}}}


def rate_and_megabytes(rig: Rig, name: str) -> tuple[float, float]:
    with rig.log(RESULTS, models=MODELS[name]) as log, rig.processor(name, log) as worker:
        rate = rate_between(*progress(log, worker, RESULTS), RESULTS / 5, RESULTS)
        return rate, peak_bytes(worker) / 1e6


def first_demo_s(source: Path) -> float:
    with tempfile.TemporaryDirectory() as folder:
        variables = os.environ | {"PYTHONPATH": str(source), "NUMBA_CACHE_DIR": folder}
        command, started = [sys.executable, "-m", "stream", "demo"], time.perf_counter()
        subprocess.run(command, cwd=folder, env=variables, check=True, capture_output=True)
        return time.perf_counter() - started


def run() -> list[Figure]:
    with kafka_rig() as rig:
        rounds = [[rate_and_megabytes(rig, name) for name in MODELS] for _ in range(2)]
    ours, theirs = (list(zip(*own, strict=True)) for own in zip(*rounds, strict=True))
    demos = [[first_demo_s(source) for source in (ROOT, released_source())] for _ in range(2)]
    our_demo, their_demo = map(min, zip(*demos, strict=True))
    job = "One worker, one source"
    return [
        versus(job, max(ours[0]), "results/s", RELEASED, max(theirs[0]), 0.9, rate=True),
        versus(f"Its memory at {RESULTS:,}", min(ours[1]), "MB", RELEASED, min(theirs[1]), 0.9),
        versus("The demo's first run", our_demo, "s", RELEASED, their_demo, 1),
    ]
