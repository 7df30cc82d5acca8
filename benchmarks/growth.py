"""What grows with players, aliases, pools and fixtures.

`python -m benchmarks.growth --scale 0.1 players pools` runs only some, and smaller.

- Players: a ladder of 1M players and 2M results on SQLite, behind `ratings serve`. Each read is
  timed just after a post, so no kept answer serves it, and against `/health` at the same moment.
  Medians of 15, after a first read. Memory is the server's peak, with no snapshot to start from.
- Pairs: the same when each has played once, so that nearly all tie and few are linked.
- Sources: CPU time of an alias in a pool that two feeds report, and of a result among many games
  of one pair on one bare date, each at a size and at a quarter of it.
- Aliases and pools: CPU time of a fold, or of the tables, at a size and at a quarter of it.
- Fixtures: what one result publishes while 50,000 fixtures are open among 20 teams.
"""

import argparse
import itertools
import json
import re
import statistics
import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path

import msgspec
import numpy as np
import polars as pl

import stream
from benchmarks.__main__ import line
from benchmarks.figures import Figure
from benchmarks.kafka_rig import as_records, made_up_results
from benchmarks.serving import connect
from benchmarks.snapshots import snapshots_in, write_log
from stream.codec.batch import read_batch
from stream.ledger.ledger import Ledger
from stream.ledger.outbox import FORECASTS
from stream.workers.follower import Follower
from tests.support.servers import serving_process

READS = {
    "The top ten": "/api/table?model=elo&limit=10",
    "A player's page": "/api/team?team=player-{0}",
    "A player's page with rivals": "/api/team?team=player-{0}&rivals=3",
    "A forecast": "/api/forecast?home=player-{0}&away=player-7",
    "100 named players": "/api/table?model=elo&" + "&".join(f"team=player-{n}" for n in range(100)),
    "The top ten of the active": "/api/table?model=elo&limit=10&active_within=30",
    "The top ten by cautious rating": "/api/table?model=kalman&limit=10&cautious=true",
    "A forecast of sides": "/api/forecast/sides?side=player-{0}&side=player-7&side=player-8",
    "The match just posted": "/api/match?match_id={1}",
    "The pools": "/api/pools",
    "The pool's details": "/api/pool",
}


def ladder(first: int, count: int, players: int) -> list[bytes]:
    """First everyone is paired off, and then anyone plays anyone."""
    numbers, chance = np.arange(first, first + count), np.random.default_rng(first)
    is_first = numbers < players // 2
    home = np.where(is_first, 2 * numbers, chance.integers(players, size=count))
    away = (home + np.where(is_first, 1, chance.integers(1, players, count))) % players
    teams = {"home": pl.Series(home), "away": pl.Series(away)}
    named = {side: "player-" + numbers.cast(str) for side, numbers in teams.items()}
    return as_records(made_up_results(first, count, 1).with_columns(**named))


def alias(name: str, same_as: str) -> bytes:
    event = {"type": "alias", "pool": "league-0", "name": name, "same_as": same_as}
    return json.dumps(event).encode()


def as_fixtures(records: list[bytes]) -> list[bytes]:
    unplayed = (re.sub(rb',"home_score.*', b"}", record) for record in records)
    return [record.replace(b'"result"', b'"fixture"') for record in unplayed]


def cpu_s(job) -> float:
    started = time.process_time()
    job()
    return time.process_time() - started


def players(folder: Path, scale: float, results_each: float = 2) -> list[Figure]:
    count, path = int(1_000_000 * scale), folder / f"ladder-{results_each}.db"
    results = int(results_each * count)
    write_log(path, results, lambda first, some: ladder(first, some, count))
    posts, newcomers = iter(ladder(results, 400, count)), itertools.count()

    def read(name: str, address: str, *, has_goal: bool = True) -> Figure:
        taken, health = [], []
        for number in range(16):
            connection.seconds("/api/events", post := next(posts))
            asked = address.format(100 + 37 * number, json.loads(post)["match_id"])
            taken.append(connection.seconds(asked))
            health.append(connection.seconds("/health"))
        ours, health = (1000 * statistics.median(times[1:]) for times in (taken, health))
        goal = ("≤ 20x", ours <= 20 * health) if has_goal else ()
        return Figure(name, ours, "ms", "`/health`", health, *goal)

    def alias_ms() -> float:
        return statistics.median(one_alias_ms() for _ in range(5))

    def one_alias_ms() -> float:
        name = f"new-{(number := next(newcomers))}"
        connection.seconds(
            "/api/events", json.dumps(json.loads(next(posts)) | {"home": name}).encode()
        )
        return 1000 * connection.seconds("/api/events", alias(name, f"player-{50 + number}"))

    with serving_process("--log", path) as api, connect(api) as connection:
        figures = [read(name, address) for name, address in READS.items()]
        figures.append(read("The dashboard's table", "/api/board", has_goal=False))
        status = Path(f"/proc/{api.process.pid}/status").read_text()
        peak = int(re.search(r"VmHWM:\s+(\d+)", status)[1]) / 1024
        job = f"Peak memory with {count:,} players and {results:,} results"
        figures.insert(0, Figure(job, peak, "MB"))

        seconds = connection.seconds("/api/table?model=elo&limit=10&as_of=2000-12-31")
        figures.append(Figure("The top ten as of a past date", seconds, "s"))

        job = "An alias that rewinds one match"
        figures.append(Figure(job, alias_ms(), "ms"))
        seconds = connection.seconds("/api/events", alias("player-0", "player-2"))
        figures.append(Figure("An alias that rewinds every match", seconds, "s"))
        open_fixtures = b",".join(as_fixtures(ladder(3 * count, 100, count)))
        connection.seconds("/api/events", b"[%s]" % open_fixtures)
        figures.append(read("The next fixtures", "/api/fixtures"))
        return [*figures, Figure(f"{job}, with fixtures open", alias_ms(), "ms")]


def pairs(folder: Path, scale: float) -> list[Figure]:
    return players(folder, scale, results_each=0.5)


def linear(job: str, measure, size: int, unit: str = "s") -> Figure:
    measure(10)
    large, small = measure(size), measure(size // 4)
    return Figure(job, large, unit, "a quarter", small, "≤ 5x", large <= 5 * small)


def aliases(folder: Path, scale: float) -> list[Figure]:
    def starting_s(count: int, results: int) -> float:
        records = ladder(0, results, 2 * max(count, results // 50))
        for number in range(count):
            at = (number + 1) * results // count
            records.insert(at, alias(f"player-{number}", f"renamed-{number}"))
        with stream.open_log(":memory:") as log:
            log.append(records, [])
            return cpu_s(Follower(log).catch_up)

    count = int(2_000 * scale)
    job = f"Folding {100 * count:,} results and {count:,} aliases"
    return [
        linear(job, lambda count: starting_s(count, 100 * count), count),
        Figure("The same without aliases", starting_s(0, 100 * count), "s"),
    ]


def sources(folder: Path, scale: float) -> list[Figure]:
    def reported(source: str, records: list[bytes]) -> list[bytes]:
        named = f'"source":"{source}","match_id":"{source}-'.encode()
        return [record.replace(b'"match_id":"', named) for record in records]

    def median_ms(held: list[bytes], posts: list[bytes], timed: slice) -> float:
        ledger, offsets = Ledger(), itertools.count(len(held))
        ledger.absorb(read_batch(held))
        batches = (read_batch([post], np.array([next(offsets)])) for post in posts)
        return 1000 * statistics.median([cpu_s(partial(ledger.apply, b)) for b in batches][timed])

    def alias_ms(count: int) -> float:
        held, posts = ladder(0, count, count // 10), []
        for number, record in enumerate(ladder(count, 11, count // 10)):
            name, event = f"typo-{number}", json.loads(record)
            posts += reported("x", [record])
            posts += reported("y", [msgspec.json.encode(event | {"home": name})])
            posts.append(alias(name, event["home"]))
        return median_ms(reported("x", held) + reported("y", held), posts, slice(2, None, 3))

    def session_ms(count: int) -> float:
        pair = {"home": pl.lit("Ana"), "away": pl.lit("Ben"), "played_at": pl.lit("2000-01-01")}
        games = as_records(made_up_results(0, count + 11, 1).with_columns(**pair))
        held = reported("x", games) + reported("y", games[:count])
        return median_ms(held, reported("y", games[count:]), slice(None))

    results, games = int(200_000 * scale), max(int(1_000 * scale), 40)
    job = f"An alias that joins one match, among {results:,} that two sources report"
    large, small = alias_ms(results), alias_ms(results // 4)
    figures = [Figure(job, large, "ms", "a quarter", small, "≤ 2x", large <= 2 * small)]
    job = f"A second report, among {games:,} games of one pair on one date"
    return [*figures, linear(job, session_ms, games, "ms")]


def pools(folder: Path, scale: float) -> list[Figure]:
    def log_of(count: int):
        pool = pl.format("league-{}", pl.int_range(pl.len()) // 2)
        log, results = stream.open_log(":memory:"), made_up_results(0, 2 * count, 1)
        log.append(as_records(results.with_columns(pool=pool, competition=pool)), [])
        return log

    def replay_s(count: int) -> float:
        with log_of(count) as log:
            return cpu_s(lambda: stream.replay(log))

    count = int(16_000 * scale)
    figure = linear(f"The tables of {count:,} pools, with a competition each", replay_s, count)
    with log_of(count) as log:
        tracemalloc.start()
        stream.load(log)
        peak = tracemalloc.get_traced_memory()[1] / 2**20
        tracemalloc.stop()
    return [figure, Figure("Memory to load their histories", peak, "MB")]


def fixtures(folder: Path, scale: float) -> list[Figure]:
    count, ledger = int(50_000 * scale), Ledger()
    ledger.apply(read_batch(as_fixtures(as_records(made_up_results(1_000, count, 1)))))
    sizes, taken = [], []
    for number in range(11):
        batch = read_batch(as_records(made_up_results(number, 1, 1)), np.array([count + number]))
        started = time.process_time()
        sizes.append(len(ledger.apply(batch).records(FORECASTS).values.data))
        taken.append(time.process_time() - started)
    job = f"One result, with {count:,} fixtures open"
    return [
        Figure(f"{job}: forecasts", max(sizes) / 1000, "kB"),
        Figure(f"{job}: CPU time", 1000 * statistics.median(taken), "ms"),
    ]


JOBS = {job.__name__: job for job in (players, pairs, aliases, sources, pools, fixtures)}


def run(jobs=JOBS, scale: float = 1.0) -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder, snapshots_in("off"):
        return [figure for name in jobs or JOBS for figure in JOBS[name](Path(folder), scale)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Time what grows with a log's contents.")
    parser.add_argument("jobs", nargs="*", help=", ".join(JOBS))
    parser.add_argument("--scale", type=float, default=1.0, help="of the stated sizes")
    print(*map(line, run(**vars(parser.parse_args()))), sep="\n")
