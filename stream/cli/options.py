"""Options that several commands take. Each can also come from a RATINGS_* variable."""

import tomllib
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from stream.errors import RatingsError
from stream.log import connect

if TYPE_CHECKING:
    from stream.models.settings import ModelSelection

    pass

DEFAULT_LOG, DEFAULT_PREFIX = connect.DEFAULT_LOG, connect.DEFAULT_PREFIX


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"


Files = Annotated[
    list[str] | None,
    typer.Argument(metavar="[FILE]...", help="Paths, URLs or -. Without any, the log is read."),
]
AsOf = Annotated[
    str | None,
    typer.Option(
        envvar="RATINGS_AS_OF", metavar="DATE", help="Use results to the end of this day."
    ),
]
Top = Annotated[
    int | None, typer.Option(envvar="RATINGS_TOP", min=1, help="Show only this many teams.")
]
Competition = Annotated[
    str | None, typer.Option(envvar="RATINGS_COMPETITION", help="The competition being played.")
]
LogAddress = Annotated[
    str, typer.Option("--log", envvar="RATINGS_LOG", help="A SQLite path, or kafka://HOST:PORT.")
]
Prefix = Annotated[
    str, typer.Option(envvar="RATINGS_PREFIX", help="Starts every topic and group name.")
]
Pool = Annotated[str | None, typer.Option(envvar="RATINGS_POOL", help="Only this pool.")]
Models = Annotated[
    list[str] | None,
    typer.Option(
        "--model", envvar="RATINGS_MODEL", metavar="NAME", help="A model to use. Repeatable."
    ),
]
Preset = Annotated[str | None, typer.Option(envvar="RATINGS_PRESET", help="Named settings.")]
SettingsFile = Annotated[
    Path | None,
    typer.Option("--settings", envvar="RATINGS_SETTINGS", help="A TOML file of settings."),
]
Assignments = Annotated[
    list[str] | None,
    typer.Option(
        "--set", envvar="RATINGS_SET", metavar="MODEL.NAME=VALUE", help="One setting. Repeatable."
    ),
]
OutputFormat = Annotated[
    Format, typer.Option("--format", envvar="RATINGS_FORMAT", help="How to print the result.")
]
AllowFuture = Annotated[
    bool,
    typer.Option(
        "--allow-future",
        envvar="RATINGS_ALLOW_FUTURE",
        help="Take a result dated over a year ahead.",
    ),
]
JsonLogs = Annotated[
    bool, typer.Option(envvar="RATINGS_JSON_LOGS", help="Log one JSON object a line.")
]
Debug = Annotated[
    bool, typer.Option(envvar="RATINGS_DEBUG", help="Log what Faust and aiokafka do.")
]


def choice_of(
    models: list[str] | None,
    preset: str | None,
    settings_file: Path | None,
    assignments: list[str] | None,
) -> "ModelSelection":
    from stream.files.formats.toml import read_toml
    from stream.models.settings import ModelSelection

    layers = [read_toml(settings_file, "settings")] if settings_file else []
    layers += map(_read_assignment, assignments or [])
    return ModelSelection(tuple(models or ()), preset, tuple(layers))


def _read_assignment(assignment: str) -> dict[str, Any]:
    name, equals, text = (part.strip() for part in assignment.partition("="))
    if not equals or "." not in name:
        raise RatingsError(f'--set takes MODEL.NAME=VALUE, as in elo.k=30, not "{assignment}".')
    value: Any
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        value = text  # A bare word, such as a choice.
    for key in reversed(name.split(".", 2)):
        value = {key: value}
    return dict(value)


def listed(text: str) -> list[str]:
    from stream.library.names import names_in

    return names_in(text)
