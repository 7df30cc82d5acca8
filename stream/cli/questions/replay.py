"""`ratings replay`."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from stream.cli import options
from stream.cli.groups import with_groups
from stream.cli.options import Format
from stream.cli.printing import note, print_rows, printable, rating_format
from stream.cli.reading_bar import ReadingBar
from stream.cli.source import Source
from stream.errors import RatingsError

if TYPE_CHECKING:
    from stream.analysis.arena.leaderboard import Leaderboard
    from stream.ledger.standings import Standing


def register(app: typer.Typer) -> None:
    app.command()(with_groups(replay))


def replay(
    source: Source,
    as_of: options.AsOf = None,
    top: options.Top = None,
    everyone: Annotated[
        bool,
        typer.Option("--all", envvar="RATINGS_ALL", help="List teams that are no longer active."),
    ] = False,
    min_played: Annotated[
        int | None,
        typer.Option(envvar="RATINGS_MIN_PLAYED", help="List only teams with this many results."),
    ] = None,
    active_within: Annotated[
        float | None,
        typer.Option(
            envvar="RATINGS_ACTIVE_WITHIN",
            metavar="DAYS",
            help="List only teams that played within this long of the last result.",
        ),
    ] = None,
    competition: Annotated[
        str | None,
        typer.Option(envvar="RATINGS_COMPETITION", help="List only the teams that play in it."),
    ] = None,
    cautious: Annotated[
        bool,
        typer.Option(
            "--cautious",
            envvar="RATINGS_CAUTIOUS",
            help="Rank by rating less twice its uncertainty.",
        ),
    ] = False,
    changes: Annotated[
        Path | None,
        typer.Option(
            envvar="RATINGS_CHANGES",
            metavar="OUT",
            help="Write a row for each match and model to a .csv, .jsonl or .parquet file.",
        ),
    ] = None,
    output: options.OutputFormat = Format.TABLE,
) -> None:
    """Rate results and print the table."""
    from stream.analysis.leaderboard.listing import Listing, ranked_again
    from stream.library.replay import asks_for_the_table, changes_of, table_of, table_of_log
    from stream.log.connect import open_log

    if changes:
        from stream.files.writing import check_suffix, write_frame

        check_suffix(changes)
        _refuse_to_overwrite(changes, source)
    listing = Listing(min_played, active_within, competition, cautious)
    choice, is_whole_log = source.choice(), not (source.files or source.where or source.policy())
    brief = output is Format.TABLE and not choice.models
    if is_whole_log and not changes and asks_for_the_table(choice, as_of, listing):
        with open_log(source.log, source.prefix, create=False) as log:
            table = table_of_log(
                log,
                source.pool,
                source.known_at,
                choice,
                _note_controls,
                brief=brief,
                warn=ReadingBar().warn,
            )
        pools = len({row.pool for row in table})
    else:
        pools = len(histories := source.histories())
        table = table_of(histories, choice, as_of, _note_controls, listing, brief=brief)
    if changes:
        frame = changes_of(histories, choice, as_of)
        write_frame(frame, changes)
        note(f"Wrote {len(frame):,} rows to {changes}.")
    if not table and listing != Listing():
        note("No team meets those conditions.")
    elif not table:
        note(f"There are no results up to {as_of}." if as_of else "There are no results yet.")

    if output is not Format.TABLE:
        rankings = groupby(table, lambda row: (row.pool, row.model, row.group))
        print_rows([row for _, rows in rankings for row in list(rows)[:top]], output)
        return
    for place, (pool, rows) in enumerate(groupby(table, lambda row: row.pool)):
        title = f"Pool {pool}" if pools > 1 else None
        if place:
            print()
        whole = list(rows)
        shown = whole if everyone else ranked_again(row for row in whole if row.active)
        if shown:
            _print_groups(shown, title, top)
        if hidden := len({row.team for row in whole} - {row.team for row in shown}):
            teams = "1 team that is" if hidden == 1 else f"{hidden:,} teams that are"
            note(f"Left out: {teams} no longer active. --all lists every team.")


def _note_controls(board: "Leaderboard") -> None:
    for control in board.controls:
        error = "" if control.stderr is None else f" ± {control.stderr:.5f}"
        note(
            printable(f"Controlling {control.name}: coefficient {control.coefficient:.5f}{error}.")
        )


def _refuse_to_overwrite(path: Path, source: Source) -> None:
    inputs = map(Path, source.files or [])
    if path.exists() and any(file.exists() and file.samefile(path) for file in inputs):
        raise RatingsError(f"{path} is one of the files being read. Choose another name.")


def _print_groups(table: Sequence["Standing"], title: str | None, top: int | None) -> None:
    groups = groupby(sorted(table, key=lambda row: row.group or 0), lambda row: row.group)
    if len(apart := [(group, list(rows)) for group, rows in groups]) == 1:
        _print_side_by_side(table, title, top)
        return
    for place, (group, rows) in enumerate(apart):
        print(end="\n" if place else "")
        _print_side_by_side(rows, f"{title}, group {group}" if title else f"Group {group}", top)
    note(f"No result links these {len(apart):,} groups, so their ratings cannot be compared.")


def _print_side_by_side(table: Sequence["Standing"], title: str | None, top: int | None) -> None:
    """A line for each team, in the order of the first model."""
    by_model = {model: list(rows) for model, rows in groupby(table, lambda row: row.model)}
    unmoved = [model for model, rows in by_model.items() if not any(row.rating for row in rows)]
    if len(unmoved) < len(by_model):
        by_model = {model: rows for model, rows in by_model.items() if model not in unmoved}
    else:
        note("No rating has moved. A model of scores learns nothing from results without them.")

    lines: dict[str, dict[str, Any]] = {
        row.team: {"rank": row.rank, "team": row.team}
        for row in next(iter(by_model.values()))[:top]
    }
    formats = {}
    for model, rows in by_model.items():
        spec = rating_format(rows[0].rating, rows[-1].rating)
        formats[model] = formats[f"{model} ±"] = spec
        for row in rows:
            if line := lines.get(row.team):
                line[model] = row.rating
                if row.lower is not None:
                    line["lower"], line["upper"] = row.lower, row.upper
                    formats["lower"] = formats["upper"] = spec
                    line["ranks"] = "–".join(
                        map(str, dict.fromkeys([row.best_rank, row.worst_rank]))
                    )
                elif row.uncertainty is not None:
                    line[f"{model} ±"] = row.uncertainty
                if row.cautious is not None and model == next(iter(by_model)):
                    line["cautious"], formats["cautious"] = row.cautious, spec
    rows_of = {row.team: row for row in table}
    shown = [line | {"played": rows_of[team].played} for team, line in lines.items()]
    if not all(row.active for row in table):
        for line in shown:
            line["last_played"] = str(rows_of[line["team"]].last_played or "")[:10]
    # In a pool so young that every rating is provisional, the mark would tell nothing.
    if any(rows_of[team].provisional for team in lines) and not all(r.provisional for r in table):
        for line in shown:
            line[""] = "provisional" if rows_of[line["team"]].provisional else ""
    print_rows(shown, Format.TABLE, title=title, formats=formats)
