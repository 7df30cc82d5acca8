"""The options that say which results a command works on, and with which settings."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from stream.cli import options
from stream.cli.reading_bar import ReadingBar
from stream.errors import RatingsError

if TYPE_CHECKING:
    from stream.ledger.history import History
    from stream.models.settings import ModelSelection

Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        envvar="RATINGS_COLUMN",
        metavar="FIELD=NAME",
        help="A field's column, as in home=Host or home=2. Repeatable.",
    ),
]
Layout = Annotated[
    str | None,
    typer.Option(
        envvar="RATINGS_LAYOUT",
        metavar="FILE.toml",
        help="Describes the files: their columns, values and time zone. Or a built-in one's name.",
    ),
]
TimeZone = Annotated[
    str | None,
    typer.Option(envvar="RATINGS_TIME_ZONE", help="Of times that name none, as in Europe/Oslo."),
]
DateOrder = Annotated[
    Literal["dmy", "mdy", "ymd"] | None,
    typer.Option(envvar="RATINGS_DATE_ORDER", help="How to read a date such as 01/02/2024."),
]
Encoding = Annotated[
    str | None, typer.Option(envvar="RATINGS_ENCODING", help="Of text files, such as cp1250.")
]
Sheet = Annotated[
    str | None, typer.Option(envvar="RATINGS_SHEET", help="Only this sheet of a workbook.")
]
SourceName = Annotated[
    str | None,
    typer.Option("--source", envvar="RATINGS_SOURCE", help="A name for where the rows come from."),
]
Labels = Annotated[
    list[str] | None,
    typer.Option(
        "--label",
        envvar="RATINGS_LABEL",
        metavar="COLUMN",
        help="Publish this column too, as a label of each result. Repeatable.",
    ),
]
SkipInvalid = Annotated[
    bool,
    typer.Option(
        "--skip-invalid", envvar="RATINGS_SKIP_INVALID", help="List bad rows, and use the rest."
    ),
]
Where = Annotated[
    list[str] | None,
    typer.Option(
        envvar="RATINGS_WHERE",
        metavar="LABEL=TEXT",
        help="Only results with this label, as in prompt=8. Repeatable.",
    ),
]
KnownAt = Annotated[
    str | None,
    typer.Option(
        envvar="RATINGS_KNOWN_AT",
        metavar="TIME",
        help="Use only what the log had recorded by then.",
    ),
]
Trust = Annotated[
    str | None,
    typer.Option(
        envvar="RATINGS_TRUST", metavar="A,B", help="Who is right where sources differ, best first."
    ),
]
Merge = Annotated[
    bool | None,
    typer.Option(
        envvar="RATINGS_MERGE",
        help="Join sources' reports of a match by its teams and time. On by default.",
        show_default=False,
    ),
]
WithinHours = Annotated[
    float | None,
    typer.Option(
        envvar="RATINGS_WITHIN_HOURS", help="How far two sources' times may differ. 3 by default."
    ),
]
Controls = Annotated[
    list[str] | None,
    typer.Option(
        "--control",
        envvar="RATINGS_CONTROL",
        metavar="NAME",
        help="Have bradley-terry take out the effect of NAME_a and NAME_b. Repeatable.",
    ),
]
Anchor = Annotated[
    str | None,
    typer.Option(
        envvar="RATINGS_ANCHOR", metavar="TEAM", help="Measure bradley-terry from this team."
    ),
]


@dataclass(frozen=True, kw_only=True)
class Reading:
    columns: Columns = None
    layout: Layout = None
    date_order: DateOrder = None
    time_zone: TimeZone = None
    encoding: Encoding = None
    sheet: Sheet = None
    source_name: SourceName = None
    labels: Labels = None
    skip_invalid: SkipInvalid = False

    @contextmanager
    def reading(self) -> Iterator[dict[str, Any]]:
        """The library's reading keywords, with warnings and progress on standard error."""
        with ReadingBar() as bar:
            yield {
                "columns": dict(map(_field_and_column, self.columns or ())),
                "date_order": self.date_order,
                "layout": self.layout,
                "time_zone": self.time_zone,
                "encoding": self.encoding,
                "sheet": self.sheet,
                "source": self.source_name,
                "labels": self.labels or None,
                "skip_invalid": self.skip_invalid,
                "warn": bar.warn,
                "report": bar.report,
                "progress": bar.show,
            }


@dataclass(frozen=True)
class Source(Reading):
    files: options.Files = None
    log: options.LogAddress = options.DEFAULT_LOG
    prefix: options.Prefix = options.DEFAULT_PREFIX
    pool: options.Pool = None
    where: Where = None
    known_at: KnownAt = None
    trust: Trust = None
    merge: Merge = None
    within_hours: WithinHours = None
    model: options.Models = None
    preset: options.Preset = None
    settings: options.SettingsFile = None
    assignments: options.Assignments = None
    control: Controls = None
    anchor: Anchor = None

    def choice(self) -> "ModelSelection":
        choice = options.choice_of(self.model, self.preset, self.settings, self.assignments)
        controls = [name for text in self.control or () for name in options.listed(text)]
        return choice.controlling(controls, self.anchor)

    def conditions(self) -> dict[str, list[str]]:
        from stream.library.narrowing import conditions_in

        return conditions_in(self.where or ())

    def policy(self) -> dict[str, Any]:
        """The library's keywords for those that were given."""
        trust = None if self.trust is None else options.listed(self.trust)
        given = {"trust": trust, "merge": self.merge, "within_hours": self.within_hours}
        return {name: value for name, value in given.items() if value is not None}

    def reading_alike(self, file: str) -> "Source":
        return Source(files=[file], **{f.name: getattr(self, f.name) for f in fields(Reading)})

    def histories(self, **more: Any) -> list["History"]:
        """Each chosen pool as stored. Lay `choice()` over one to get the settings to use."""
        from stream.files.lookalikes import unmatched_ratings

        histories = self._loaded(more)
        for warning in unmatched_ratings((h.teams for h in histories), self.choice()):
            ReadingBar().warn(warning)
        return histories

    def _loaded(self, more: dict[str, Any]) -> list["History"]:
        from stream.library.sources import load, log_address_in
        from stream.log.connect import open_log

        more |= {"pool": self.pool, "where": self.conditions(), "known_at": self.known_at}
        address = log_address_in(self.files) if self.files else self.log
        if address is None:
            with self.reading() as reading:
                return load(self.files, **reading, **self.policy(), **more)
        with open_log(address, self.prefix, create=False) as log:
            return load(log, warn=ReadingBar().warn, **self.policy(), **more)

    def history(self) -> "History":
        from stream.library.sources import only_one

        return only_one(self.histories())


def _field_and_column(assignment: str) -> tuple[str, str]:
    field, equals, column = assignment.partition("=")
    if not equals:
        raise RatingsError(f'--column takes FIELD=NAME, as in home=Host, not "{assignment}".')
    return field, column
