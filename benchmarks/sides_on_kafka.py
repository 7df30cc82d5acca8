"""One worker's rate through a backlog of five-a-side results, with the default models.

It is timed from a fifth of the backlog to its end, as in `streaming`. The rate for each second of
the worker's processor time is less disturbed by the broker and by other programs.
"""

import os
from pathlib import Path

import msgspec

from benchmarks.figures import Figure
from benchmarks.kafka_rig import OURS, kafka_rig, progress, rate_between
from benchmarks.sides import as_lists, made_up

RESULTS, POOLS = 200_000, 16


def backlog() -> tuple[list[bytes], list[str]]:
    pools = [f"club-{number % POOLS}" for number in range(RESULTS)]
    events = (
        {
            "type": "result",
            "pool": pools[number],
            "match_id": f"match-{number}",
            "played_at": "2026-01-01",
            "sequence": number,
            "sides": [{"players": s, "place": p} for s, p in zip(sides, places, strict=True)],
        }
        for number, (sides, places) in enumerate(as_lists(*made_up(RESULTS, 2, 5)))
    )
    return list(map(msgspec.json.encode, events)), pools


def processor_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def run() -> list[Figure]:
    with kafka_rig() as rig, rig.log() as log:
        log.append(*backlog())
        with rig.processor(OURS, log) as process:
            first = RESULTS // 5
            early = progress(log, process, first)[1][-1]
            started = processor_seconds(process.pid)
            times, counts = progress(log, process, RESULTS)
            used = processor_seconds(process.pid) - started
    job = "One worker, five v five"
    return [
        Figure(job, rate_between(times, counts, first, RESULTS), "results/s"),
        Figure(job, (RESULTS - early) / used, "results a processor second"),
    ]
