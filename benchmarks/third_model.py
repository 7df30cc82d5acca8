"""What `kalman` adds to a worker's work, beside a pool that runs only `elo` and `poisson`.

The ledger takes 1M results of 16 pools in batches of 5,000 and writes every event, with no broker.
Each choice of models has a process of its own. Speed is by its CPU time, and memory is the growth
of its resident size. Both choices have a blend.
"""

import multiprocessing
import resource
import time
from pathlib import Path

import msgspec
import numpy as np

from benchmarks.figures import Figure
from benchmarks.kafka_rig import as_records, made_up_results
from stream.codec.batch import read_batch
from stream.events.inputs import PoolSettings
from stream.ledger.ledger import Ledger
from stream.models.registry import DEFAULT_MODELS
from stream.workers.warm_up import warm_up

RESULTS, BATCH, POOLS = 1_000_000, 5_000, 16


def resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()


def cost(models) -> tuple[float, float]:
    """Results a second, and bytes a result."""
    warm_up(models)
    ledger, seconds, chosen = Ledger(), 0.0, {model: {} for model in models}
    events = [PoolSettings(pool=f"league-{pool}", models=chosen) for pool in range(POOLS)]
    ledger.apply(read_batch(list(map(msgspec.json.encode, events))))
    for first in range(0, RESULTS + BATCH, BATCH):
        records = as_records(made_up_results(first, BATCH, POOLS))
        start = time.thread_time()
        ledger.apply(read_batch(records, POOLS + first + np.arange(BATCH)))
        if first:
            seconds += time.thread_time() - start
        else:
            before = resident_bytes()
    return RESULTS / seconds, (resident_bytes() - before) / RESULTS


def run() -> list[Figure]:
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as processes:
        two, three = processes.map(cost, [("elo", "poisson"), DEFAULT_MODELS], chunksize=1)
    peer = "without kalman"
    return [
        Figure(
            "Ledger, default models", three[0], "results/s", peer, two[0], higher_is_better=True
        ),
        Figure("Its memory at 1M results", three[1], "bytes/result", peer, two[1]),
    ]
