"""`ratings simulate`."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from stream.cli import options
from stream.cli.groups import with_groups
from stream.cli.options import Format
from stream.cli.printing import note, print_json, print_rows, printable
from stream.cli.reading_bar import ReadingBar
from stream.cli.source import Source
from stream.errors import RatingsError


def _option(name: str, metavar: str | None, meaning: str) -> Any:
    variable = "RATINGS_" + name.upper().replace("-", "_")
    return typer.Option(f"--{name}", envvar=variable, metavar=metavar, help=meaning)


@dataclass(frozen=True)
class TableRules:
    meetings: Annotated[
        int | None, _option("meetings", "N", "Add fixtures until each two teams meet N times.")
    ] = None
    points: Annotated[str | None, _option("points", "3,1,0", "For a win, a draw and a loss.")] = (
        None
    )
    tie_breaks: Annotated[
        str | None, _option("tie-breaks", "RULE,...", "What parts teams that are level on points.")
    ] = None
    adjust: Annotated[
        list[str] | None, _option("adjust", "TEAM=POINTS", "A deduction or award. Repeatable.")
    ] = None

    def keywords(self) -> dict[str, Any]:
        adjustments = (text.rpartition("=") for text in self.adjust or ())
        return {
            "meetings": self.meetings,
            "points": self.points
            and [_number(text, "--points") for text in options.listed(self.points)],
            "tie_breaks": None if self.tie_breaks is None else options.listed(self.tie_breaks),
            "adjustments": {team: _number(text, "--adjust") for team, _, text in adjustments},
        }


@dataclass(frozen=True)
class TieRules:
    legs: Annotated[
        str | None, _option("legs", "2,2,1", "Legs in a tie: one number, or one a round.")
    ] = None
    best_of: Annotated[
        str | None, _option("best-of", "7", "Games in a series: one number, or one a round.")
    ] = None
    away_goals: Annotated[bool, _option("away-goals", None, "They settle level legs.")] = False
    neutral: Annotated[bool, _option("neutral", None, "No leg or game is at home.")] = False

    def keywords(self) -> dict[str, Any]:
        return {
            "legs": _counts(self.legs, "--legs"),
            "best_of": _counts(self.best_of, "--best-of"),
            "away_goals": self.away_goals,
            "neutral": self.neutral,
        }


def _counts(text: str | None, option: str) -> list[int] | None:
    try:
        return None if text is None else list(map(int, options.listed(text)))
    except ValueError:
        raise RatingsError(f'{option} has "{text}" where it needs whole numbers.') from None


def _number(text: str, option: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise RatingsError(f'{option} has "{text}" where it needs a number of points.') from None


def register(app: typer.Typer) -> None:
    app.command()(with_groups(simulate))


def simulate(
    source: Source,
    rules: TableRules,
    ties: TieRules,
    knockout: Annotated[
        str | None, _option("knockout", "A,B,C,D", "Teams in bracket order. A - is a bye.")
    ] = None,
    seeded: Annotated[bool, _option("seeded", None, "Lay the knockout out by rating.")] = False,
    tournament: Annotated[
        Path | None, _option("tournament", "FILE.toml", "Groups and the bracket they lead into.")
    ] = None,
    runs: Annotated[int, _option("runs", "N", "How many times to play it.")] = 10_000,
    seed: Annotated[int, _option("seed", "N", "The same seed gives the same answer.")] = 0,
    update: Annotated[bool, _option("update", None, "Let ratings move inside each run.")] = False,
    start: Annotated[
        str | None, _option("from", "DATE", "The first day of the season or tournament.")
    ] = None,
    as_of: options.AsOf = None,
    competition: options.Competition = None,
    league: Annotated[
        str | None, _option("league", "TEAM", "Any team of the league, if the pool has several.")
    ] = None,
    threads: Annotated[int | None, _option("threads", "N", "By default, one a core.")] = None,
    top: options.Top = None,
    output: options.OutputFormat = Format.TABLE,
) -> None:
    """Play out the remaining fixtures, a knockout or a tournament, and give each team's chances."""
    import msgspec

    from stream.analysis.simulation.answer import FORMATS
    from stream.library.simulate import simulate

    history = source.history().choosing(source.choice())
    with ReadingBar() as bar:
        simulation = simulate(
            history,
            knockout=None if knockout is None else options.listed(knockout),
            seeded=seeded,
            tournament=tournament,
            runs=runs,
            seed=seed,
            update=update,
            start=start,
            as_of=as_of,
            competition=competition,
            league=league,
            threads=threads,
            progress=partial(bar.show, "Simulating"),
            **rules.keywords(),
            **ties.keywords(),
        )
    note(printable(simulation.basis))
    shown = msgspec.structs.replace(simulation, teams=simulation.teams[:top])
    if output is Format.JSON:
        print_json(shown)
    elif output is Format.CSV:
        print_rows(shown.rows(), output)
    else:
        rows = simulation.summary()[:top]
        formats = {column: ".1%" for row in rows for column in row} | FORMATS
        print_rows(rows, Format.TABLE, formats=formats)
        note(simulation.method)
