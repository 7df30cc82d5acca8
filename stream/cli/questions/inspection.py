"""`ratings inspect`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from stream.cli import options
from stream.cli.groups import with_groups
from stream.cli.options import Format
from stream.cli.printing import print_json, print_rows, printable, printable_lines
from stream.cli.source import Reading

if TYPE_CHECKING:
    from stream.files.inspection import InspectedMatch, InspectedSide, Inspection

_COUNTS = ("results", "fixtures", "events", "teams", "draws", "neutral", "shootouts", "skipped")
_MOST_SIDES = 6


def register(app: typer.Typer) -> None:
    app.command()(with_groups(inspect))


def inspect(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Paths, URLs or -.")],
    how: Reading,
    pool: options.Pool = None,
    top: Annotated[int, typer.Option(min=0, envvar="RATINGS_TOP", help="Matches to show.")] = 5,
    output: options.OutputFormat = Format.TABLE,
) -> None:
    """Show how files are read: each field's column, the first matches and the counts.

    Exits with status 1 if other commands would stop at a bad row.
    """
    from stream.library import inspection

    with how.reading() as reading:
        found = inspection.inspect(files, pool=pool, top=top, **reading)
    if output is Format.JSON:
        print_json(found)
    elif output is Format.CSV:
        print_rows([row for each in found for row in _columns(each, named=True)], output)
    else:
        for number, each in enumerate(found):
            print(end="\n" * bool(number))
            _print(each)
    if not how.skip_invalid and any(each.bad_rows for each in found):
        raise typer.Exit(1)


def _columns(found: "Inspection", *, named: bool) -> list[dict[str, str]]:
    pairs = [*found.columns.items(), *(("", title) for title in found.unused if named)]
    file = {"file": found.name} if named else {}
    return [file | {"field": field, "column": column} for field, column in pairs]


def _print(found: "Inspection") -> None:
    layout = [f"the {found.layout} layout"] if found.layout else []
    dates = [f"{found.first_date} to {found.last_date}"] if found.first_date else []
    print(printable("; ".join([found.name, *layout, *found.remarks, *dates])))
    if found.columns:
        print()
        print_rows(_columns(found, named=False), Format.TABLE)
    if found.unused:
        print(printable(f"Unused: {', '.join(found.unused)}"))
    if found.matches:
        print()
        rows = [_match(match) for match in found.matches]
        shown = [name for name in rows[0] if any(row[name] for row in rows)]
        print_rows([{name: row[name] for name in shown} for row in rows], Format.TABLE)
    counts = {name: getattr(found, name) for name in (*_COUNTS, "bad_rows")}
    print()
    print(
        ", ".join(f"{name.replace('_', ' ')}: {n:,}" for name, n in counts.items() if n) or "empty"
    )
    for warning in found.warnings:
        print(f"warning: {printable_lines(warning)}")


def _match(match: "InspectedMatch") -> dict[str, Any]:
    sides = [_side(side) for side in sorted(match.sides, key=lambda side: side.place or 0)]
    more = f", and {len(sides) - _MOST_SIDES:,} more" * (len(sides) > _MOST_SIDES)
    return {
        "where": match.where,
        "played_at": match.played_at,
        "home": match.home,
        "away": match.away,
        "score": None if match.home_score is None else f"{match.home_score}-{match.away_score}",
        "outcome": None if sides else match.outcome or "unplayed",
        "shootout": match.shootout,
        "venue": "neutral" if match.neutral and not sides else None,
        "sides": ", ".join(sides[:_MOST_SIDES]) + more,
    }


def _side(side: "InspectedSide") -> str:
    place = f"{side.place}. " if side.place else ""
    return place + " + ".join(side.players) + ("" if side.score is None else f" ({side.score:g})")
