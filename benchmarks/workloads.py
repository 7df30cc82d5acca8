"""One worker on jobs that no peer does, with the default models and 16 pools.

- Backlogs, measured as in `streaming`: one feed, two feeds of the same matches, and five v five.
  Each must end with one forecast for each match.
- In play: 5,000 matches each get a new score event every second. A round is timed from `append`
  until a subscriber has all its forecasts, and the worker keeps up if that is under a second.
"""

import time

import numpy as np

from benchmarks.figures import Figure
from benchmarks.kafka_rig import (
    OURS,
    Rig,
    as_records,
    kafka_rig,
    made_up_results,
    progress,
    rate_between,
)
from benchmarks.made_up_feeds import five_v_five, scores_in_play, two_feeds
from tests.support.logs import settle

BACKLOGS = {
    "Default models": (made_up_results, 2_000_000, 1),
    "Two feeds of the same matches": (two_feeds, 500_000, 2),
    "Five v five": (five_v_five, 300_000, 1),
}
"""The feed, its matches, and the reports of each."""
IN_PLAY, WARM_UP_S, MEASURED_S = 5_000, 3, 15


def backlog(rig: Rig, job: str) -> Figure:
    feed, matches, reports = BACKLOGS[job]
    with rig.log(matches * reports, feed=feed) as log, rig.processor(OURS, log) as worker:
        rate = rate_between(*progress(log, worker, matches), matches / 5, matches)
        settle(log)
        written = sum(log.ends(log.topic_partitions("forecasts")).values())
        assert written < 1.01 * matches  # Each commit's marker takes an offset too.
    return Figure(job, rate * reports, "reports/s" if reports > 1 else "results/s")


def in_play(rig: Rig) -> list[Figure]:
    earlier, delays = 10 * IN_PLAY, []
    matches = made_up_results(earlier, IN_PLAY, 16)
    with rig.log(earlier) as log, rig.processor(OURS, log):
        settle(log)
        cursor = log.end_of_outputs(["forecasts"])
        for second in range(WARM_UP_S + MEASURED_S):
            records, heard = as_records(scores_in_play(matches, second)), 0
            start = time.perf_counter()
            log.append(records, matches["pool"].to_list())
            while heard < IN_PLAY:
                forecasts, cursor = log.outputs(["forecasts"], cursor, wait_s=60)
                assert forecasts and all(b'"stage":"live"' in f.value for f in forecasts)
                heard += len(forecasts)
            delays.append(time.perf_counter() - start)
            time.sleep(max(0, 1 - delays[-1]))
    median, most = 1000 * np.percentile(delays[WARM_UP_S:], [50, 100])
    job = f"{IN_PLAY:,} matches in play, each updated every second"
    return [
        Figure(f"{job}: the median round", median, "ms"),
        Figure("The slowest round", most, "ms", goal="< 1,000", met=most < 1000),
    ]


def run() -> list[Figure]:
    with kafka_rig() as rig:
        return [*(backlog(rig, job) for job in BACKLOGS), *in_play(rig)]
