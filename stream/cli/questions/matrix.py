"""`ratings matrix`."""

import typer

from stream.cli import options
from stream.cli.groups import with_groups
from stream.cli.options import Format
from stream.cli.printing import note, print_json, print_rows
from stream.cli.source import Source

_ON_A_SCREEN = 12


def register(app: typer.Typer) -> None:
    app.command()(with_groups(matrix))


def matrix(
    source: Source,
    as_of: options.AsOf = None,
    top: options.Top = None,
    output: options.OutputFormat = Format.TABLE,
) -> None:
    """Print the chance that each team beats each other, by Bradley–Terry."""
    from stream.analysis.arena.leaderboard import win_matrix
    from stream.library.arena import fit_of

    fitted = fit_of(source.history(), source.choice(), as_of)
    found = win_matrix(fitted, top or (_ON_A_SCREEN if output is Format.TABLE else None))
    places = range(len(found.teams))
    if output is Format.JSON:
        print_json(found)
    elif output is Format.CSV:
        rows = [
            {"team": found.teams[i], "opponent": found.teams[j], "chance": found.chances[i][j]}
            | {"results": found.results[i][j], "observed": found.observed[i][j]}
            for i in places
            for j in places
            if i != j
        ]
        print_rows(rows, output)
    else:
        lines = [
            {"": i + 1, "team": found.teams[i]}
            | {str(j + 1): None if i == j else found.chances[i][j] for j in places}
            for i in places
        ]
        title = "The chance that a row beats a column, with a draw as half a win"
        print_rows(lines, output, title=title, formats={str(j + 1): ".0%" for j in places})
        if not top and (teams := len(fitted.votes.teams)) > len(places):
            note(f"These are the best {len(places)} of {teams:,}. For more, pass --top.")
