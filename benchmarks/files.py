"""Reading files and frames, against pandas and `evalica.elo`.

Commands are timed as whole processes, taking turns with a script that reads the same CSV with
pandas, calls `evalica.elo` and prints the ratings. The two must agree. Both run with compiled
bytecode, as after `pip install`, and ours with a warm numba cache; the first run is timed with an
empty one. Memory is the process's peak resident size, imports included. Frames are timed inside
one process, names in and ratings out, and evalica's winners are prepared outside its time.
The large file is made up: 5 million matches of 2,000 teams, 500 a day. Publishing is timed as a
command, taking turns with a replay of the same file with the same models.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import NamedTuple

import dateutil.parser
import evalica
import numpy as np
import pandas as pd
import polars as pl

import stream
from benchmarks.figures import DATA, Figure, median_seconds, versus
from stream.files.cells.dates import times_in

ROWS, TEAMS, ROWS_A_DAY = 5_000_000, 2_000, 500
PUBLISHED_ROWS = 1_000_000
PEER = "pandas + evalica"
SCRIPT = """
import sys
import evalica, numpy as np, pandas as pd
f = pd.read_csv(sys.argv[1], usecols=["home_team", "away_team", "home_score", "away_score"])
sides = np.array([evalica.Winner.Draw, evalica.Winner.X, evalica.Winner.Y], object)
winners = sides[np.sign(f.home_score - f.away_score)].tolist()
print(evalica.elo(f.home_team, f.away_team, winners, initial=1500, k=20).scores.to_json())
"""
# A child inherits the peak memory of the process that starts it, so a small one does that.
LAUNCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
sys.exit(status != 0)
"""
RATINGS = (sys.executable, "-m", "stream")


class Run(NamedTuple):
    seconds: float
    peak_bytes: float
    output: str


def made_up_results(rows: int) -> pl.DataFrame:
    random = np.random.default_rng(0)
    names = pl.Series([f"Team {number}" for number in range(TEAMS)])
    home = random.integers(TEAMS, size=rows)
    away = (home + random.integers(1, TEAMS, size=rows)) % TEAMS
    return pl.DataFrame(
        {
            "date": pl.Series(np.arange(rows) // ROWS_A_DAY).cast(pl.Date),
            "home_team": names.gather(home),
            "away_team": names.gather(away),
            "home_score": random.poisson(1.5, rows),
            "away_score": random.poisson(1.1, rows),
        }
    )


def launch(command: tuple, folder: Path, **variables: str) -> Run:
    variables |= {"PYTHONPYCACHEPREFIX": str(folder / "bytecode"), "PYTHONDONTWRITEBYTECODE": ""}
    launcher = [sys.executable, "-c", LAUNCHER, *map(str, command)]
    text = subprocess.check_output(launcher, env=os.environ | variables, text=True)
    output, _, usage = text.rstrip().rpartition("\n")
    return Run(*map(float, usage.split()), output)


def in_turns(folder: Path, repeats: int, *commands: tuple) -> list[Run]:
    rounds = [[launch(command, folder) for command in commands] for _ in range(repeats)]
    return [
        runs[0]._replace(seconds=statistics.median(run.seconds for run in runs))
        for runs in zip(*rounds, strict=True)
    ]


def both_ways(path: Path) -> tuple[tuple, tuple]:
    ours = (*RATINGS, "replay", path, "--model", "elo", "--format", "json")
    return ours, (sys.executable, "-c", SCRIPT, path)


def check_same(ours: dict[str, float], theirs: dict[str, float]) -> None:
    assert ours.keys() == theirs.keys()
    assert max(abs(ours[team] - theirs[team]) for team in ours) < 1e-6


def check_same_output(ours: Run, theirs: Run) -> None:
    rows = json.loads(ours.output)
    check_same({row["team"]: row["rating"] for row in rows}, json.loads(theirs.output))


def small_file(folder: Path) -> list[Figure]:
    path, name = DATA / "internationals" / "results.csv", "the 49,520 internationals"
    if not path.exists():
        path, name = folder / "small.csv", "49,520 made-up results"
        made_up_results(49_520).write_csv(path)
    commands = (*both_ways(path), (*RATINGS, "--help"))
    in_turns(folder, 1, *commands)
    first = launch(commands[0], folder, NUMBA_CACHE_DIR=str(folder / "kernels"))
    ours, theirs, help_ = in_turns(folder, 5, *commands)
    check_same_output(ours, theirs)
    return [
        versus(f"`replay --model elo`, {name}", ours.seconds, "s", PEER, theirs.seconds, 1),
        Figure("The same on its first run, compiling", first.seconds, "s"),
        versus("`ratings --help`", help_.seconds, "s", "that script", theirs.seconds, 4),
    ]


def large_file(folder: Path, frame: pl.DataFrame) -> list[Figure]:
    frame.write_csv(path := folder / "large.csv")
    ours, theirs = in_turns(folder, 3, *both_ways(path))
    check_same_output(ours, theirs)
    job, memory = "`replay --model elo`, 5M-row CSV", ours.peak_bytes / ROWS
    peers_memory = theirs.peak_bytes / ROWS
    return [
        versus(job, ours.seconds, "s", PEER, theirs.seconds, 3),
        Figure("Its peak memory", memory, "bytes a row", PEER, peers_memory, "< 400", memory < 400),
    ]


def frames(folder: Path, polars: pl.DataFrame) -> list[Figure]:
    pandas = pd.read_csv(folder / "large.csv", parse_dates=["date"])
    sides = np.array([evalica.Winner.Draw, evalica.Winner.X, evalica.Winner.Y], object)
    winners = sides[np.sign(pandas.home_score - pandas.away_score)].tolist()
    names = pandas.home_team.tolist(), pandas.away_team.tolist()
    found = {}

    def ours(frame):
        table = stream.replay(frame, model="elo")
        found["ours"] = dict(zip(table["team"], table["rating"], strict=True))

    def theirs():
        found["theirs"] = evalica.elo(*names, winners, initial=1500, k=20).scores.to_dict()

    ours(polars.head(1000))
    *seconds, peer = median_seconds(lambda: ours(pandas), lambda: ours(polars), theirs)
    check_same(**found)
    return [
        versus(f"`stream.replay`, 5M-row {kind} frame", taken, "s", "evalica.elo", peer, 3)
        for kind, taken in zip(("pandas", "polars"), seconds, strict=True)
    ]


def publishing(folder: Path, frame: pl.DataFrame) -> list[Figure]:
    frame.write_csv(path := folder / "published.csv")
    frame.head(1000).write_csv(warm := folder / "warm.csv")

    def seconds(*arguments: str | Path) -> float:
        command = (*RATINGS, *arguments, "--format", "json")
        return launch(command, folder, RATINGS_SNAPSHOTS=str(folder / "snapshots")).seconds

    def in_turn(file: Path, log: Path) -> list[float]:
        return [seconds("replay", file), *(seconds("publish", file, "--log", log) for _ in "12")]

    in_turn(warm, folder / "warm.db")
    rounds = [in_turn(path, folder / f"{number}.db") for number in range(3)]
    replay, first, again = map(statistics.median, zip(*rounds, strict=True))
    return [
        Figure(job, taken, "s", "`replay`", replay, f"≤ {most}x as long", taken <= most * replay)
        for job, taken, most in (
            (f"`publish` of {len(frame):,} rows to SQLite, rating included", first, 4),
            ("The same again, which sends nothing", again, 2),
        )
    ]


def dates(frame: pl.DataFrame) -> list[Figure]:
    """Our reading of dates, against calling dateutil once for each different text."""
    figures = []
    for form in ("%Y-%m-%d", "%d/%m/%Y", "%a %b %d %Y"):
        texts = frame["date"].dt.strftime(form)
        different, day_first = texts.unique().to_list(), form.startswith("%d")
        ours, theirs = median_seconds(
            partial(times_in, texts, None, None),
            partial(list_of_dates, different, day_first),
        )
        job = f"Reading {len(different):,} different dates such as `{texts[0]}`"
        figures.append(versus(job, ours, "s", "dateutil", theirs, 1.2))
    return figures


def list_of_dates(texts: list[str], day_first: bool) -> list:
    return [dateutil.parser.parse(text, dayfirst=day_first) for text in texts]


def run() -> list[Figure]:
    frame = made_up_results(ROWS)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        return [
            *small_file(folder),
            *large_file(folder, frame),
            *frames(folder, frame),
            *dates(frame.gather_every(ROWS_A_DAY // 5)),
            *publishing(folder, frame.head(PUBLISHED_ROWS)),
        ]
