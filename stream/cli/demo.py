"""`ratings demo`: a tour of the main commands, on a made-up league."""

import contextlib
import shlex
import tempfile
from collections.abc import Iterator
from pathlib import Path

import typer

from stream.cli.printing import note
from stream.cores import usable_cores


def register(app: typer.Typer) -> None:
    app.command()(demo)


def demo(context: typer.Context) -> None:
    """Take a tour on a made-up league: a table, a forecast, a correction and a valuation."""
    import msgspec

    from stream.cli.logs.watch import describe
    from stream.demo import POOL, made_up_league
    from stream.events.outputs import RatingChanged
    from stream.log.connect import open_log

    def ratings(caption: str, *arguments: str) -> None:
        print(f"\n# {caption}\n$ ratings {shlex.join(arguments)}", flush=True)
        # Naming the log keeps RATINGS_LOG from pointing the tour at a real one.
        where = ["--log", "ratings.db", "--pool", POOL]
        context.find_root().command.main([*arguments, *where], standalone_mode=False)

    league = made_up_league()
    mistaken = next(r for r in league.played[-40:] if r.home_score != r.away_score)
    next_match = league.fixtures[0]
    print("A tour on a made-up league. None of its clubs or results is real.")
    note("The first run compiles the models, which takes about a quarter of a minute.")
    with _rehearsing(), tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        events = [*league.played, *league.fixtures]
        Path("league.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(events))
        ratings("Stream its results and fixtures into the embedded log", "publish", "league.jsonl")
        ratings("The table", "replay")
        ratings("A forecast", "predict", "--home", next_match.home, "--away", next_match.away)

        with open_log("ratings.db") as log:
            before = log.end_of_outputs(["changes"])
            ratings(
                f"The score of {mistaken.home} v {mistaken.away} was entered the wrong way round",
                *("correct", str(mistaken.match_id)),
                *("--score", f"{mistaken.away_score}-{mistaken.home_score}"),
            )
            print("\n# What subscribers are told")
            for output in log.outputs(["changes"], before)[0]:
                print(describe(msgspec.json.decode(output.value, type=RatingChanged)))
        ratings("Which of the three feeds improve the forecasts?", "value", "--by", "source")


@contextlib.contextmanager
def _rehearsing() -> Iterator[None]:
    """Another core compiles what the later commands need, while the first compiles the ledger."""
    import multiprocessing

    with contextlib.ExitStack() as stack:
        if usable_cores() > 1:
            process = multiprocessing.get_context("spawn").Process(target=_ask_the_questions)
            process.start()
            stack.callback(process.kill)
        yield


def _ask_the_questions() -> None:
    import signal

    import polars as pl

    import stream
    from stream.demo import TEAMS, made_up_league

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The tour answers Ctrl-C, and ends this.
    played = made_up_league().played
    columns = ("played_at", "home", "away", "home_score", "away_score", "source")
    results = pl.DataFrame({name: [getattr(r, name) for r in played] for name in columns})
    stream.predict(results, *TEAMS[:2])
    stream.value(results, by="source")
