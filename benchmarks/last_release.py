"""What a pool with one source pays for all that was added, beside the last release's worker.

Both get the backlog of `streaming`, and run Elo and Poisson with no blend. They take turns, and
each figure is the better of two rounds. Memory is the process's peak. It needs the git history.
"""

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
)

RESULTS = 2_000_000
MODELS = {OURS: PEERS_JOB, RELEASED: {"poisson": {}, "elo": {}}}


def rate_and_megabytes(rig: Rig, name: str) -> tuple[float, float]:
    with rig.log(RESULTS, models=MODELS[name]) as log, rig.processor(name, log) as worker:
        rate = rate_between(*progress(log, worker, RESULTS), RESULTS / 5, RESULTS)
        return rate, peak_bytes(worker) / 1e6


def run() -> list[Figure]:
    with kafka_rig() as rig:
        rounds = [[rate_and_megabytes(rig, name) for name in MODELS] for _ in range(2)]
    ours, theirs = (list(zip(*own, strict=True)) for own in zip(*rounds, strict=True))
    job = "One worker, one source"
    return [
        versus(job, max(ours[0]), "results/s", RELEASED, max(theirs[0]), 0.9, rate=True),
        versus(f"Its memory at {RESULTS:,}", min(ours[1]), "MB", RELEASED, min(theirs[1]), 0.9),
    ]
