"""`ratings publish` and `ratings export`."""

import signal
import sys
import threading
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
    from stream.library.writing.publishing import Published

_ALWAYS = ("new", "unchanged", "corrected", "voided", "fixtures", "skipped")
_IF_ANY = ("reordered", "unlisted", "conflicts", "disputed")
_SHOWN = 5

Replace = Annotated[
    bool,
    typer.Option(
        "--replace", envvar="RATINGS_REPLACE", help="Also void what --source no longer lists."
    ),
]
DryRun = Annotated[
    bool, typer.Option("--dry-run", envvar="RATINGS_DRY_RUN", help="Say what would be sent.")
]
Every = Annotated[
    str | None,
    typer.Option(
        envvar="RATINGS_EVERY",
        metavar="TIME",
        help="Poll one URL until stopped, as in 60s. RATINGS_HEADER_NAME gives it the header NAME.",
    ),
]
Forget = Annotated[
    list[str] | None,
    typer.Option(
        envvar="RATINGS_FORGET",
        metavar="NAME",
        help="Replace this name, and every id made from it. Repeatable.",
    ),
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
    allow_future: options.AllowFuture = False,
    every: Every = None,
    output: options.OutputFormat = Format.TABLE,
) -> None:
    """Append files to the log, sending only what has changed.

    --model, --preset, --settings, --set and --trust become the settings of each pool published to.
    """
    if not source.files:
        raise RatingsError("Name the files to publish, or - for standard input.")
    for flag, given in (("--where", source.where), ("--known-at", source.known_at)):
        if given:
            raise RatingsError(f"{flag} narrows a question. Publish the whole file, and then ask.")
    from stream.library.feeds import polling
    from stream.library.writing import publishing

    with source.reading() as reading:
        how = reading | source.policy()
        how |= {"prefix": source.prefix, "pool": source.pool}
        how |= {"replace": replace, "dry_run": dry_run, "allow_future": allow_future}
        how["settings"], named = source.choice(), bool(source.source_name)
        if every is None:
            done = publishing.publish(polling.with_headers(source.files), source.log, **how)
            _print_summary(done, output, named=named)
            return
        if source.files[1:]:
            raise RatingsError("--every polls one URL. Run a command for each.")
        stop = threading.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            # On another thread, as this one may be holding the event's lock when the signal comes.
            signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())
        for done in polling.poll(source.files[0], source.log, every=every, stop=stop, **how):
            _print_summary(done, output, named=named)


def _print_summary(done: "Published", output: Format, *, named: bool) -> None:
    counts = {name: getattr(done, name) for name in (*_ALWAYS, *_IF_ANY)}
    if output is Format.JSON:
        print_json(done)
    elif output is Format.CSV:
        print_rows([counts], output)
    else:
        print(", ".join(f"{n:,} {name}" for name, n in counts.items() if n or name in _ALWAYS))
    sys.stdout.flush()
    for line in _remarks(done, named=named):
        note(printable(line))


def _remarks(done: "Published", *, named: bool) -> list[str]:
    lines = [f'"{alias.name}" now counts as "{alias.same_as}".' for alias in done.aliases]
    if lines:
        lines.append("Another source lists the same matches under those names.")
    if doubts := [f"warning: {each.doubt()}" for each in done.suggested_aliases]:
        lines += [*_first_few(doubts, len(doubts)), "`ratings sources` gives the aliases to add."]
    lines += _first_few([f"Corrected {each}" for each in done.corrections], done.corrected)
    if done.unlisted:
        they = "1 match that was" if done.unlisted == 1 else f"{done.unlisted:,} matches that were"
        verbs = ("is", "counts") if done.unlisted == 1 else ("are", "count")
        lines.append(f"{they} published before {verbs[0]} no longer listed, and still {verbs[1]}:")
        lines += _first_few(done.vanished, done.unlisted)
        advice = f", and {'' if named else '--source NAME '}--replace all of them"
        lines.append(f"`ratings void ID` withdraws one{advice}.")
    elif done.vanished:
        lines += _first_few([f"Voided {each}" for each in done.vanished], done.voided)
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


def _first_few(lines: list[str], count: int) -> list[str]:
    more = count - len(shown := lines[:_SHOWN])
    return [*shown, f"… and {more:,} more."] if shown and more > 0 else shown


def export(
    out: Out = None,
    log: options.LogAddress = options.DEFAULT_LOG,
    prefix: options.Prefix = options.DEFAULT_PREFIX,
    pool: options.Pool = None,
    forget: Forget = None,
) -> None:
    """Write the log as JSON Lines that `publish` reads back."""
    from stream.library.writing import exporting

    target = sys.stdout.buffer if out in (None, Path("-")) else out
    count = exporting.export(
        target, log, pool=pool, forget=forget or (), prefix=prefix, warn=ReadingBar().warn
    )
    if target is out:
        note(
            f"Wrote {count:,} {'events' if out.suffix.lower() == '.jsonl' else 'matches'} to {out}."
        )
