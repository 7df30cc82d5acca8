"""`ratings sources` and `ratings disputes`."""

import shlex
from dataclasses import replace
from typing import TYPE_CHECKING

import msgspec
import typer

from stream.cli import options
from stream.cli.groups import with_groups
from stream.cli.options import Format
from stream.cli.printing import note, print_json, print_rows, printable
from stream.cli.reading_bar import ReadingBar
from stream.cli.source import Source
from stream.errors import RatingsError

if TYPE_CHECKING:
    from stream.analysis.sources import Claim, Survey

_SUGGESTIONS_SHOWN = 50


def register(app: typer.Typer) -> None:
    app.command()(with_groups(sources))
    app.command()(with_groups(disputes))


def sources(
    source: Source, as_of: options.AsOf = None, output: options.OutputFormat = Format.TABLE
) -> None:
    """Compare the sources, and suggest aliases between their names.

    On a log, --trust, --merge and --within-hours are published, for the pool's whole history.
    """
    from stream.library.feeds import comparing
    from stream.library.sources import only_one
    from stream.library.writing import rules

    if not source.files and (policy := source.policy()):
        if source.known_at:
            raise RatingsError("--known-at asks about the past, which --trust cannot change.")
        policy |= {"pool": source.pool, "prefix": source.prefix, "warn": ReadingBar().warn}
        if not rules.trust(policy.pop("trust", None), source.log, **policy):
            note("That is already so: nothing was sent.")
        source = replace(source, trust=None, merge=None, within_hours=None)
    survey = comparing.sources(only_one(source.histories(allow_disputes=True)), as_of=as_of)
    if output is Format.JSON:
        print_json(survey)
        return
    print_rows(survey.sources, output, formats={"coverage": ".1%"})
    if output is Format.TABLE:
        print("\n".join(map(printable, _remarks(survey, on_log=not source.files))))


def _remarks(survey: "Survey", *, on_log: bool) -> list[str]:
    joining = f"within {survey.within_hours:g} hours" if survey.merge else "only by their ids"
    trust = (
        f"Trusted: {', '.join(survey.trust)}." if survey.trust else "No source is trusted first."
    )
    lines = ["", f"Matches: {survey.matches:,}, disputed: {survey.disputed:,}."]
    lines.append(f"Reports are joined {joining}. {trust}")
    if suggested := survey.suggested_aliases:
        lines += ["", "These names seem to be one team:"]
    for each in suggested[:_SUGGESTIONS_SHOWN]:
        names = shlex.join([each.name, each.same_as])
        names = f"ratings alias {names} --pool {shlex.quote(survey.pool)}" if on_log else names
        lines.append(f"  {names}  # matches for: {each.matches:,}, against: {each.against:,}")
    if more := len(suggested[_SUGGESTIONS_SHOWN:]):
        lines.append(f"… and {more:,} more. --format json lists them all.")
    return lines


def disputes(
    source: Source, as_of: options.AsOf = None, output: options.OutputFormat = Format.TABLE
) -> None:
    """List the matches on which sources differ, newest first."""
    from stream.library.feeds import comparing

    histories = source.histories(allow_disputes=True)
    found = [each for history in histories for each in comparing.disputes(history, as_of=as_of)]
    if output is Format.JSON:
        print_json(found)
        return
    rows = []
    for dispute in found:
        row = msgspec.structs.asdict(dispute)
        claims = row.pop("reports")
        if output is Format.CSV:
            rows += [row | msgspec.structs.asdict(claim) for claim in claims]
            continue
        row = {name: value for name, value in row.items() if name != "pool" or histories[1:]}
        for column, counts in (("counts", True), ("against", False)):
            row[column] = ", ".join(_in_words(each) for each in claims if each.counts == counts)
        rows.append(row)
    if rows:
        print_rows(rows, output)
    elif output is Format.TABLE:
        print("No match is disputed.")


def _in_words(claim: "Claim") -> str:
    result = claim.outcome if claim.home_score is None else f"{claim.home_score}-{claim.away_score}"
    shootout = f", shoot-out {claim.shootout}" if claim.shootout else ""
    return f"{result}{shootout} ({claim.source or 'no source'})"
