"""`ratings simulate`."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from stream.cli import options
from stream.cli.groups import with_groups
from stream.cli.options import Format
from stream.cli.printing import note, print_json, print_rows, printable
from stream.cli.reading_bar import ReadingBar
from stream.cli.source import Source
from stream.errors import RatingsError

if TYPE_CHECKING:
    from stream.analysis.simulation.simulate import Simulation, TeamChances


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
    threads: Annotated[int | None, _option("threads", "N", "By default, one a core.")] = None,
    top: options.Top = None,
    output: options.OutputFormat = Format.TABLE,
) -> None:
    """Play out the remaining fixtures, a knockout or a tournament, and give each team's chances."""
    import msgspec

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
            threads=threads,
            progress=partial(bar.show, "Simulating"),
            **rules.keywords(),
        )
    note(printable(simulation.basis))
    shown = msgspec.structs.replace(simulation, teams=simulation.teams[:top])
    if output is Format.JSON:
        print_json(shown)
    elif output is Format.CSV:
        print_rows([_flattened(team) for team in msgspec.to_builtins(shown.teams)], output)
    else:
        _print_table(simulation, top)


def _flattened(team: dict[str, Any]) -> dict[str, Any]:
    """A column for each place and stage, and one for its standard error."""
    for ending in ("", "_stderr"):
        places = enumerate(team.pop("places" + ending, ()), 1)
        stages = team.pop("stages" + ending, {}).items()
        team |= {f"place_{place}{ending}": p for place, p in places}
        team |= {name.replace(" ", "_").replace("-", "_") + ending: p for name, p in stages}
    return team


def _print_table(simulation: "Simulation", top: int | None) -> None:
    teams = simulation.teams
    stages = [s for s in teams[0].stages or () if any((t.stages or {})[s] < 1 for t in teams)]
    rows = [_row(team, stages) for team in teams[:top]]
    formats = {column: ".1%" for row in rows for column in row}
    formats |= {"played": "d", "points": "g", "expected": ".1f", "mean place": ".1f"}
    print_rows(rows, Format.TABLE, formats=formats)
    scores = f"scores from {simulation.score_model}" if simulation.score_model else "no scores"
    note(
        f"{simulation.runs:,} runs, with outcomes from {simulation.model} and {scores}. "
        f"No standard error is above {0.5 / simulation.runs**0.5:.2%}."
    )


def _row(team: "TeamChances", stages: list[str]) -> dict[str, Any]:
    row: dict[str, Any] = {"team": team.team}
    if team.stages is None and team.places:
        places = team.places
        row |= {"played": team.played, "points": team.points, "expected": team.expected_points}
        row["mean place"] = sum(place * p for place, p in enumerate(places, 1))
        ends = {"top 4": sum(places[:4]), "bottom 3": sum(places[-3:])}
        ends = ends if len(places) >= 8 else {"last": places[-1]}
        return row | {"title": team.title, "±": team.title_stderr} | ends
    if team.places:
        row |= {"group": team.group, "wins group": team.places[0]}
    row |= {stage: (team.stages or {})[stage] for stage in stages}
    return row | {"title": team.title, "±": team.title_stderr}
