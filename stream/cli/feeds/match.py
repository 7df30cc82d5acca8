"""`ratings match`."""

from dataclasses import asdict

import typer

from stream.cli import options
from stream.cli.groups import with_groups
from stream.cli.logs.repairs import MatchId, OfSource, Place, in_words
from stream.cli.options import Format
from stream.cli.printing import print_json, print_rows, printable
from stream.cli.source import KnownAt
from stream.events.inputs import Void


def register(app: typer.Typer) -> None:
    app.command()(with_groups(match))


def match(
    match_id: MatchId,
    place: Place,
    source: OfSource = None,
    known_at: KnownAt = None,
    output: options.OutputFormat = Format.TABLE,
) -> None:
    """Show a match's reports and repairs, and the forecasts that were published for it."""
    from stream.library.feeds.match_record import match_history

    record = match_history(match_id, source=source, known_at=known_at, **asdict(place))
    if output is Format.JSON:
        print_json(record)
        return
    rows = [
        {
            "recorded_at": report.recorded_at,
            "source": "by hand" if report.event.by_hand else report.event.source,
            "match_id": report.event.match_id,
            "revision": report.event.revision,
            "says": "void" if isinstance(report.event, Void) else in_words(report.event),
            "current": "yes" if report.current else "no",
        }
        for report in record.reports
    ]
    counts = "Voided" if isinstance(record.event, Void) else in_words(record.event)
    title = f"{counts} (version {record.version}, decided by {record.decided_by})"
    print_rows(rows, output, title=title)
    for when, published in (
        ("before it started", record.before_start),
        ("with its result", record.with_result),
    ):
        if published and output is Format.TABLE:
            at, f = published.recorded_at or "an unknown time", published.forecast
            chances = f"{f.home} {f.p_home:.1%}, draw {f.p_draw:.1%}, {f.away} {f.p_away:.1%}"
            print(printable(f"Forecast published {when}, at {at}: {chances}"))
