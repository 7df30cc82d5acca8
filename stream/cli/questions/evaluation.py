"""`ratings backtest` and `ratings fit`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stream.cli import options
from stream.cli.groups import with_groups
from stream.cli.options import Format
from stream.cli.printing import note, print_json, print_rows
from stream.cli.source import Source

if TYPE_CHECKING:
    from stream.analysis.evaluate.backtest import Backtest, Score
    from stream.analysis.evaluate.fit import Comparison


class Part(StrEnum):
    OUTCOMES = "outcomes"
    LINES = "lines"
    SEASONS = "seasons"


def register(app: typer.Typer) -> None:
    app.command()(with_groups(backtest))
    app.command()(with_groups(fit))


def _date(name: str, meaning: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(
        f"--{name}", envvar=f"RATINGS_{name.upper()}", metavar="DATE", help=meaning
    )
    return option


def backtest(
    source: Source,
    start: Annotated[
        str | None, _date("from", "Score from this day. By default, from the first result.")
    ] = None,
    until: Annotated[
        str | None, _date("until", "Stop before this day. By default, after the last result.")
    ] = None,
    of: Annotated[
        Part | None,
        typer.Option(envvar="RATINGS_OF", help="Only this. JSON and CSV default to outcomes."),
    ] = None,
    plot: Annotated[
        Path | None,
        typer.Option(
            envvar="RATINGS_PLOT", metavar="OUT", help="Draw calibration in a .png, .svg or .pdf."
        ),
    ] = None,
    output: options.OutputFormat = Format.TABLE,
) -> None:
    """Score forecasts, each made before its match: outcomes, lines and whole seasons."""
    from stream.library.evaluation import PARTS, backtest_of
    from stream.library.plotting.figure import plot_format

    if plot:
        plot_format(plot)
    parts = [of] if of else list(Part) if output is Format.TABLE else [Part.OUTCOMES]
    report = backtest_of(source.histories(), source.choice(), start, until, plot, parts)
    if of and not getattr(report, PARTS[of]):
        lacks = "forecasts of scores" if of is Part.LINES else "league season after an earlier one"
        note(f"There are no {of} to score, as this period has no {lacks}.")
    if output is not Format.TABLE:
        print_rows(getattr(report, PARTS[parts[0]]), output)
    elif of is Part.SEASONS:
        points = {"expected_points": ".1f", "points_low": "g", "points_high": "g", "points": "g"}
        print_rows(report.seasons, output, formats=points)
    elif Part.OUTCOMES in parts:
        _print_outcomes(report)
    if output is Format.TABLE and report.lines and Part.LINES in parts:
        title = "Totals (over) and handicaps (home covers), grouped by the chance given"
        print(end="" if of else "\n")
        formats = {"offers": ","} | dict.fromkeys(("forecast", "observed", "stderr"), ".1%")
        print_rows(report.lines, output, title=title, formats=formats)
    if output is Format.TABLE and report.seasons and Part.SEASONS in parts:
        outside, count = sum(not row.inside for row in report.seasons), len(report.seasons)
        print(
            f"\nFinal points fell outside the 95% range, as simulated before the season, in "
            f"{outside:,} of {count:,} team-seasons: {outside / count:.1%}."
        )
    if plot:
        note(f"Wrote {plot}.")


def _print_outcomes(report: "Backtest") -> None:
    from stream.analysis.evaluate.backtest import MEASURES
    from stream.analysis.evaluate.sides import SIDE_MEASURES
    from stream.library.plotting.calibration import described
    from stream.models.bradley_terry import BRADLEY_TERRY

    base = report.scores[-1]
    measures = tuple(m for m in (*MEASURES, *SIDE_MEASURES) if isinstance(getattr(base, m), float))
    columns = ("model", "matches", *measures)
    rows = [{column: getattr(score, column) for column in columns} for score in report.scores]
    print_rows(rows, Format.TABLE, title=f"Forecasts of {described(report)}")
    print("\nDifference from base rates ± its standard error")
    print_rows([_differences(score, measures) for score in report.scores[:-1]], Format.TABLE)
    if any(score.model == BRADLEY_TERRY for score in report.scores):
        note(
            f"{BRADLEY_TERRY} is scored by cross-validation: each tenth of the results by a "
            "fit to all the others, later ones included."
        )


def _differences(score: "Score", measures: tuple[str, ...]) -> dict[str, str]:
    row = {
        name: _with_error(getattr(score, f"{name}_diff"), getattr(score, f"{name}_stderr"))
        for name in measures
        if getattr(score, name) is not None
    }
    behind = _with_error(score.behind_best, score.behind_best_stderr) if score.behind_best else ""
    return {"model": score.model, **row} | (
        {"log_loss vs best model": behind} if "log_loss" in row else {}
    )


def _with_error(difference: float, stderr: float | None) -> str:
    return f"{difference:+z.4f}" + ("" if stderr is None else f" ± {stderr:.4f}")


def fit(
    source: Source,
    start: Annotated[
        str | None,
        _date("from", "Results before this day only warm up. By default, the first half."),
    ] = None,
    until: Annotated[
        str | None,
        _date("until", "Hold out results from this day on. By default, the last fifth."),
    ] = None,
    tune: Annotated[
        list[str] | None,
        typer.Option(
            envvar="RATINGS_TUNE", metavar="MODEL.NAME", help="Tune only this setting. Repeatable."
        ),
    ] = None,
    output: Annotated[
        Format,
        typer.Option("--format", envvar="RATINGS_FORMAT", help="How to print; table is TOML."),
    ] = Format.TABLE,
) -> None:
    """Tune settings on earlier results, and print them as TOML."""
    from stream.library.evaluation import fit_of

    def show(model: str, done: int, loss: float) -> None:
        note(f"{model}: round {done + 1}, log-loss {loss:.5f}")

    choice = source.choice()
    fitted = fit_of(source.histories(), choice, start, until, tune or (), show)
    for tuning in fitted.tunings:
        note(f"{tuning.model}: {_compared(tuning.earlier, 'that it was tuned on')}")
        if tuning.later is None:
            note(f"{tuning.model}: there are no later results to measure the gain on.")
            continue
        note(f"{tuning.model}: {_compared(tuning.later, 'that came later')}")
        if tuning.later.after > tuning.later.before:
            note(f"{tuning.model}: the starting settings did better on the later results.")

    if output is Format.JSON:
        print_json(fitted)
    elif output is Format.CSV:
        rows = [
            {"model": tuning.model, "setting": name, "before": before, "after": after}
            for tuning in fitted.tunings
            for name, (before, after) in tuning.changes.items()
        ]
        print_rows(rows, output)
    else:
        sys.stdout.buffer.write(fitted.toml().encode())  # TOML is UTF-8 in any locale.


def _compared(losses: "Comparison", which: str) -> str:
    return (
        f"log-loss {losses.before:.4f} → {losses.after:.4f}, a gain of "
        f"{_with_error(losses.before - losses.after, losses.stderr)}, "
        f"on the {losses.matches:,} results {which}."
    )
