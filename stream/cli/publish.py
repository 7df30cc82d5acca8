"""`ratings publish` and `ratings export`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stream.cli import options
from stream.cli.groups import with_groups
from stream.cli.options import Format
from stream.cli.printing import note, print_json, print_rows, printable
from stream.cli.reading_bar import ReadingBar
from stream.cli.source import Source
from stream.errors import RatingsError

if TYPE_CHECKING:
    from stream.library.publishing import Published

_ALWAYS = ("new", "unchanged", "corrected", "voided", "fixtures", "skipped")
_IF_ANY = ("reordered", "unlisted", "conflicts", "disputed")
_CORRECTIONS_SHOWN = 5

Replace = Annotated[
    bool,
    typer.Option(
        "--replace", envvar="RATINGS_REPLACE", help="Also void what --source no longer lists."
    ),
]
DryRun = Annotated[
    bool, typer.Option("--dry-run", envvar="RATINGS_DRY_RUN", help="Say what would be sent.")
]
Out = Annotated[
    Path | None,
    typer.Argument(
        metavar="[OUT]",
        help="A .jsonl file for the events; or .csv or .parquet for the matches that now count. "
        "Without it, events go to standard output.",
    ),
]


def register(app: typer.Typer) -> None:
    app.command()(with_groups(publish))
    app.command()(export)


def publish(
    source: Source,
    replace: Replace = False,
    dry_run: DryRun = False,
    output: options.OutputFormat = Format.TABLE,
) -> None:
    """Append files to the log, sending only what has changed.

    --model, --preset, --settings and --set become the settings of each pool published to.
    """
    if not source.files:
        raise RatingsError("Name the files to publish, or - for standard input.")
    if source.where:
        raise RatingsError("--where narrows a question. Publish the whole file, and then ask.")
    from stream.library import publishing

    with source.reading() as reading:
        done = publishing.publish(
            source.files,
            source.log,
            prefix=source.prefix,
            pool=source.pool,
            replace=replace,
            dry_run=dry_run,
            settings=source.choice(),
            **reading,
        )
    counts = {name: getattr(done, name) for name in (*_ALWAYS, *_IF_ANY)}
    if output is Format.JSON:
        print_json(done)
    elif output is Format.CSV:
        print_rows([counts], output)
    else:
        print(", ".join(f"{n:,} {name}" for name, n in counts.items() if n or name in _ALWAYS))
    sys.stdout.flush()
    for line in _remarks(done, named=source.source_name is not None):
        note(printable(line))


def _remarks(done: "Published", *, named: bool) -> list[str]:
    lines = [f"Corrected {correction}" for correction in done.corrections[:_CORRECTIONS_SHOWN]]
    if lines and done.corrected > len(lines):
        lines.append(f"… and {done.corrected - len(lines):,} more.")
    if done.unlisted and named:
        lines.append(
            "Unlisted matches were published before and still count. --replace voids them."
        )
    elif done.unlisted:
        lines.append("Unlisted matches were published before with no --source, and still count.")
    if done.conflicts:
        lines += ["warning: These conflict with the log, and do not count:", *done.conflict_reasons]
        if more := done.conflicts - len(done.conflict_reasons):
            lines.append(f"… and {more:,} more.")
    if done.dispute_reasons:
        lines += ["warning: Another source disputes these:", *done.dispute_reasons]
        if more := done.disputed - len(done.dispute_reasons):
            lines.append(f"… and {more:,} more.")
    if done.dry_run:
        lines.append("This was a dry run: nothing was sent.")
    return lines


def export(
    out: Out = None,
    log: options.LogAddress = options.DEFAULT_LOG,
    prefix: options.Prefix = options.DEFAULT_PREFIX,
    pool: options.Pool = None,
) -> None:
    """Write the log as JSON Lines that `publish` reads back."""
    from stream.library import exporting

    target = sys.stdout.buffer if out in (None, Path("-")) else out
    count = exporting.export(target, log, pool=pool, prefix=prefix, warn=ReadingBar().warn)
    if target is out:
        note(
            f"Wrote {count:,} {'events' if out.suffix.lower() == '.jsonl' else 'matches'} to {out}."
        )
