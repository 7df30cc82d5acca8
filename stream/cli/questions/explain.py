"""`ratings explain`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from stream.cli import options
from stream.cli.groups import with_groups
from stream.cli.options import Format
from stream.cli.printing import note, print_json, print_rows, printable, rating_format
from stream.cli.source import Source
from stream.events.times import UNDATED_DAY

if TYPE_CHECKING:
    from stream.analysis.leaderboard.explain import Explanation, MatchChange


def register(app: typer.Typer) -> None:
    app.command()(with_groups(explain))


def explain(
    source: Source,
    team: Annotated[str, typer.Option(envvar="RATINGS_TEAM", help="The team to explain.")],
    last: Annotated[
        int,
        typer.Option(envvar="RATINGS_LAST", min=1, help="The matches and seasons a table shows."),
    ] = 10,
    plot: Annotated[
        Path | None,
        typer.Option(
            envvar="RATINGS_PLOT", metavar="OUT", help="Draw the rating to a .png, .svg or .pdf."
        ),
    ] = None,
    influences: Annotated[
        int,
        typer.Option(
            envvar="RATINGS_INFLUENCES", min=0, help="List this many matches that made the rating."
        ),
    ] = 5,
    as_of: options.AsOf = None,
    output: options.OutputFormat = Format.TABLE,
) -> None:
    """Show why a team's rating is what it is, and the pool's inflation by season."""
    from stream.library.explain import explain

    history = source.history().choosing(source.choice())
    explanation = explain(history, team, plot=plot, influences=influences, as_of=as_of)
    if plot:
        note(f"Drew {plot}.")
    if output is Format.JSON:
        print_json(explanation)
    elif output is Format.CSV:
        print_rows(explanation.matches, output)
    else:
        _print_explanation(explanation, last)


def _print_explanation(explanation: "Explanation", last: int) -> None:
    matches = explanation.matches
    plain = rating_format(explanation.start, explanation.rating)
    signed = "+" + plain
    rank = f", rank {explanation.rank}" if explanation.rank else ""
    title = f"{explanation.team}: {explanation.rating:{plain}} in {explanation.model}{rank}"
    print(printable(title), end="\n\n")

    parts: list[tuple[str, int | None, float]] = [("start", None, explanation.start)]
    for result, plural in (("win", "wins"), ("draw", "draws"), ("loss", "losses")):
        changes = [match.change - match.drift for match in matches if match.result == result]
        parts.append((plural, len(changes), sum(changes, 0.0)))
    if drift := sum(match.drift for match in matches):
        parts.append(("between matches", None, drift))
    parts.append(("rating", len(matches), explanation.rating))
    rows = [dict(zip(("from", "matches", "points"), part, strict=True)) for part in parts]
    print_rows(rows, Format.TABLE, formats={"points": plain})
    if not matches:
        return

    formats = {"change": signed, "rating": plain, "chance": ".1%", "after": ".1%", "β": ".3f"}
    _print_section("Latest matches", _match_rows(matches[-last:]), formats)
    print("A chance counts a draw as a half. β is the games' worth of evidence a result gave.")

    influences = [
        ({} if match.played_at == UNDATED_DAY else {"date": match.played_at[:10]})
        | {"home": match.home, "away": match.away, "outcome": match.outcome}
        | {"worth": match.influence}
        for match in explanation.influences
    ]
    if influences:
        title = "The matches that count most today, and about what each is worth"
        _print_section(title, influences, {"worth": signed})

    seasons = [
        {
            "season": season.season,
            "teams": season.teams,
            "mean": season.mean_rating,
            "inflation": season.inflation,
            "joined": season.joined,
            "retired": season.retired,
            "taking": season.points_removed,
        }
        for season in explanation.seasons[-last:]
    ]
    if len(explanation.seasons) > 1:
        formats = {"mean": plain, "inflation": signed, "taking": signed}
        _print_section("The pool by season", seasons, formats)


def _print_section(title: str, rows: list[dict[str, Any]], formats: dict[str, str]) -> None:
    print()
    print_rows(rows, Format.TABLE, title=title, formats=formats)


def _result(match: "MatchChange") -> str:
    if match.sides and match.sides > 2:
        return f"{match.place} of {match.sides}"
    score = "" if match.scored is None else f" {match.scored}–{match.conceded}"
    return f"{match.result:4}{score}".rstrip()


def _match_rows(matches: Sequence["MatchChange"]) -> list[dict[str, Any]]:
    is_dated = any(match.played_at != UNDATED_DAY for match in matches)
    return [
        ({"date": m.played_at[:10]} if is_dated else {})
        | ({"with": m.teammates or ""} if any(other.teammates for other in matches) else {})
        | {
            "opponent": m.opponent,
            "venue": m.venue,
            "result": _result(m),
            "change": m.change,
            "rating": m.after,
            "chance": m.expected,
            "after": m.expected_after,
            "β": m.beta,
        }
        for m in matches
    ]
