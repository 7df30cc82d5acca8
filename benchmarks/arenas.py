"""Style control beside arena-rank, and the votes that informative pairs save.

Both sides go from a frame of names to ratings with 95% intervals, with no penalty. The real votes
have one control, their length in words; the million made-up ones have four.

Informative and random pairs each grow a made-up arena, a hundred votes at a time. The error is the
root mean square distance of the ratings from the true ones, over several arenas. The saving is the
share of votes that informative pairs do not need, to reach the error that random ones end at.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import stream
from benchmarks.figures import DATA, Figure, versus

PEER = "arena-rank==0.1.1"
CONTROLS = ("words", "headers", "lists", "bold")
NO_PENALTY = {"bradley-terry": {"l2": 0}}
POINTS = 400 / np.log(10)
ARENAS, MODELS, BATCH = 24, 30, 100


def run() -> list[Figure]:
    real = pl.read_csv(DATA / "arena-style/votes.csv")
    return [
        *_style_control(real, CONTROLS[:1]),
        *_style_control(_made_up(1_000_000), CONTROLS),
        _saving("a new arena", newcomers=0, head_start=BATCH, votes=3_000),
        _saving("3 models joining 10,000 votes", newcomers=3, head_start=10_000, votes=3_000),
    ]


def _votes(strengths, a, b, random, bias=0.0) -> pl.DataFrame:
    names = pl.Series(f"model-{n:03}" for n in range(len(strengths)))
    won = strengths[a] - strengths[b] + bias > random.logistic(size=len(a))
    winner = pl.Series(["model_b", "model_a"]).gather(won.astype(int))
    return pl.DataFrame({"model_a": names[a], "model_b": names[b], "winner": winner})


def _random_pairs(models, count, random):
    a = random.integers(models, size=count)
    return a, (a + random.integers(1, models, size=count)) % models


def _made_up(count: int, models: int = 100) -> pl.DataFrame:
    random = np.random.default_rng(0)
    strengths, (a, b) = random.normal(0, 0.7, models), _random_pairs(models, count, random)
    columns, bias = {}, np.zeros(count)
    for name, mean, effect in zip(CONTROLS, (300, 2, 4, 3), (0.5, 0.1, 0.1, 0.05), strict=True):
        habits = mean * np.exp(random.normal(0, 0.4, models))
        x, y = (random.poisson(habits[side] * random.gamma(4, 0.25, count)) for side in (a, b))
        share = (x - y) / np.maximum(x + y, 1)
        bias += effect * share / share.std()
        columns |= {f"{name}_a": x, f"{name}_b": y}
    return _votes(strengths, a, b, random, bias).with_columns(**columns)


def _style_control(votes: pl.DataFrame, controls) -> list[Figure]:
    def ours():
        return stream.leaderboard(votes, control=controls, settings=NO_PENALTY)

    rows, times = {row.team: row for row in ours().rows}, []
    for _ in range(3):
        start = time.perf_counter(), time.process_time()
        ours()
        times.append((time.perf_counter() - start[0], time.process_time() - start[1]))
    wall, processor = map(statistics.median, zip(*times, strict=True))

    peer = _arena_rank(votes, controls)
    ratings = np.array([rows[name].rating for name in peer["competitors"]])
    widths = np.array([rows[name].upper - rows[name].lower for name in peer["competitors"]])
    gap = np.abs(ratings - peer["ratings"]).max()
    assert np.allclose(widths, np.subtract(peer["rating_upper"], peer["rating_lower"]), rtol=0.02)
    job = f"Style control with intervals, {len(votes):,} votes"
    return [
        versus(job, wall, "s", "arena-rank", peer["wall"], 5),
        versus(f"{job}, processor time", processor, "s", "arena-rank", peer["processor"], 5),
        Figure("Largest gap from its ratings", gap, "points", goal="≤ 0.1", met=gap <= 0.1),
    ]


def _arena_rank(votes: pl.DataFrame, controls) -> dict:
    script, uv = (
        Path(__file__).parent / "peers/on_arena_rank.py",
        Path(sys.executable).parent / "uv",
    )
    with tempfile.TemporaryDirectory() as folder:
        votes.write_parquet(path := Path(folder) / "votes.parquet")
        command = [uv, "run", "--quiet", "--isolated", "--no-project", "--with", PEER, script]
        return json.loads(subprocess.check_output([*command, path, *controls]))


def _saving(name: str, *, newcomers: int, head_start: int, votes: int) -> Figure:
    at_random, chosen = (
        np.sqrt(
            np.mean(
                [_errors(seed, newcomers, head_start, votes, chooses) for seed in range(ARENAS)], 0
            )
        )
        for chooses in (False, True)
    )
    cast = BATCH * np.arange(1, len(chosen) + 1)
    needed = np.interp(-at_random[-1], -np.minimum.accumulate(chosen), cast)
    return Figure(
        f"Votes saved by informative pairs, of {votes:,}: {name}", 100 * (1 - needed / votes), "%"
    )


def _errors(seed: int, newcomers: int, head_start: int, votes: int, chooses: bool) -> list[float]:
    """The mean squared error after each batch."""
    random = np.random.default_rng(seed)
    strengths, names = random.normal(0, 0.7, MODELS), [f"model-{n:03}" for n in range(MODELS)]
    cast = _votes(strengths, *_random_pairs(MODELS - newcomers, head_start, random), random)
    history, errors = stream.load(cast, warn=lambda _: None)[0], []
    for _ in range(votes // BATCH):
        if chooses:
            pairs = stream.informative_pairs(history, BATCH, names)
            a, b = np.array([[names.index(p.home), names.index(p.away)] for p in pairs]).T
        else:
            a, b = _random_pairs(MODELS, BATCH, random)
        cast = pl.concat([cast, _votes(strengths, a, b, random)])
        history = stream.load(cast, warn=lambda _: None)[0]
        rows = stream.leaderboard(history, settings={"bradley-terry": {"samples": 0}}).rows
        ratings = {row.team: row.rating for row in rows}
        errors.append(np.var([ratings.get(name, 1500) for name in names] - POINTS * strengths))
    return errors
