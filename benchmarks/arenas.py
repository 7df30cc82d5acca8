"""Style control beside arena-rank, and the votes that informative pairs save.

Both sides go from a frame of names to ratings with 95% intervals, with no penalty. The real votes
have one control, their length in words; the million made-up ones have four.

Informative and random pairs each grow a made-up arena, a hundred votes at a time. The error is the
mean squared distance of the ratings from the true ones, over a hundred arenas. The saving is the
share of votes that informative pairs do not need, to reach the error that random ones end at.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

import stream
from benchmarks.figures import DATA, Figure, versus
from stream.analysis.arena.fit import fit
from stream.analysis.arena.informative import informative_pairs
from stream.columns.matches import AWAY, HOME, blank_matches
from stream.ledger.history import History
from stream.models.bradley_terry import BradleyTerrySettings
from stream.models.settings import default_settings

PEER = "arena-rank==0.1.1"
CONTROLS = ("words", "headers", "lists", "bold")
NO_PENALTY = {"bradley-terry": {"l2": 0}}
POINTS = 400 / np.log(10)
ARENAS, MODELS, BATCH = 100, 30, 100
VOTES = 3_000


def run() -> list[Figure]:
    real = pl.read_csv(DATA / "arena-style/votes.csv")
    return [
        *_style_control(real, CONTROLS[:1]),
        *_style_control(_made_up(1_000_000), CONTROLS),
        _saving("a new arena, ratings spread by 120", 120, newcomers=0, head_start=BATCH),
        _saving("a new arena, ratings spread by 200", 200, newcomers=0, head_start=BATCH),
        _saving("3 models join after 10,000 votes", 120, newcomers=3, head_start=10_000),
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


def _saving(name: str, spread: float, **start: int) -> Figure:
    at_random, chosen = (
        np.mean([_errors(seed, spread, chooses, **start) for seed in range(ARENAS)], axis=0)
        for chooses in (False, True)
    )
    cast = BATCH * np.arange(1, len(chosen) + 1)
    needed = np.interp(-at_random[-1], -np.minimum.accumulate(chosen), cast)
    needed *= max(chosen.min() / at_random[-1], 1.0)  # If it never gets there, as 1/votes goes.
    job = f"Saved by informative pairs, of {VOTES:,} votes: {name}"
    return Figure(job, 100 * (1 - needed / VOTES), "%")


def _errors(seed: int, spread: float, chooses: bool, newcomers: int, head_start: int) -> list:
    """The mean squared error after each batch."""
    random, errors = np.random.default_rng([1, seed]), []
    strengths = random.normal(0, spread / POINTS, MODELS)
    names = [f"model-{n:03}" for n in range(MODELS)]
    matches, cast = blank_matches(head_start + VOTES), 0
    history = History("arena", default_settings(), matches, matches[:0], names, [""], list, [])

    def vote(a, b):
        nonlocal cast, history
        new, cast = matches[cast : cast + len(a)], cast + len(a)
        won = strengths[a] - strengths[b] > random.logistic(size=len(a))
        new["home"], new["away"], new["outcome"] = a, b, np.where(won, HOME, AWAY)
        history = replace(history, matches=matches[:cast])
        return fit(history, BradleyTerrySettings())

    fitted = vote(*_random_pairs(MODELS - newcomers, head_start, random))
    while cast < len(matches):
        if chooses:
            pairs = informative_pairs(fitted, BATCH, names)
            fitted = vote(*np.array([[names.index(p.home), names.index(p.away)] for p in pairs]).T)
        else:
            fitted = vote(*_random_pairs(MODELS, BATCH, random))
        errors.append(np.var(fitted.strengths - strengths))
    return errors
