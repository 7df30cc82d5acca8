"""arena-rank's style control with intervals: `on_arena_rank.py VOTES.parquet CONTROL...`.

It pins numpy and JAX, so it runs in an environment of its own. It is timed once it is warm, from
a frame of names, with no penalty and no reweighting, and with its quicker kind of interval.
"""

import json
import statistics
import sys
import time

import numpy as np
import pandas as pd
from arena_rank.models.contextual_bradley_terry import ContextualBradleyTerry
from arena_rank.utils.data_utils import ContextualPairDataset

REPEATS = 3


def leaderboard(votes, controls, models):
    styles = {}
    for name in controls:
        a, b = votes[f"{name}_a"], votes[f"{name}_b"]
        share = ((a - b) / (a + b)).fillna(0)
        styles[name] = share / share.std(ddof=0)
    dataset = ContextualPairDataset.from_pandas(
        votes.assign(**styles), controls, reweighted=False, normalize_features=False
    )
    # Its compiled code belongs to a model, so one is kept, and reset.
    size = len(dataset.competitors), len(controls)
    model = models.setdefault(size, ContextualBradleyTerry(*size, init_rating=1500, reg=0))
    model.params, model.fitted = ContextualBradleyTerry(*size).params, False
    found = model.compute_ratings_and_cis(dataset)
    return {name: np.asarray(values).tolist() for name, values in found.items()}


if __name__ == "__main__":
    job = pd.read_parquet(sys.argv[1]), sys.argv[2:], {}
    answer, times = leaderboard(*job), []
    for _ in range(REPEATS):
        start = time.perf_counter(), time.process_time()
        leaderboard(*job)
        times.append((time.perf_counter() - start[0], time.process_time() - start[1]))
    wall, processor = map(statistics.median, zip(*times, strict=True))
    print(json.dumps(answer | {"wall": wall, "processor": processor}))
