"""`ratings void`, `correct`, `alias` and `settings`."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any, Literal

import msgspec
import typer

from stream.cli import options
from stream.cli.groups import with_groups
from stream.cli.options import Format
from stream.cli.printing import note, print_json, print_rows, printable
from stream.cli.reading_bar import ReadingBar

MatchId = Annotated[
    str, typer.Argument(metavar="MATCH_ID", help="For a row that had none: DATE/HOME/AWAY.")
]


def register(app: typer.Typer) -> None:
    for command in (void, correct, alias, settings):
        app.command()(with_groups(command))


@dataclass(frozen=True)
class Place:
    log: options.LogAddress = options.DEFAULT_LOG
    prefix: options.Prefix = options.DEFAULT_PREFIX
    pool: options.Pool = None


OfSource = Annotated[
    str | None,
    typer.Option(
        "--source",
        envvar="RATINGS_MATCH_SOURCE",
        help="Whose id it is, if two sources use it for different matches.",
    ),
]


@dataclass(frozen=True)
class Condition:
    source: OfSource = None
    if_version: Annotated[
        int | None,
        typer.Option(
            envvar="RATINGS_IF_VERSION", help="Only if `ratings match` still shows this version."
        ),
    ] = None


def _new(name: str, what: str, *flags: str) -> Any:
    """Its variable has a prefix of its own: one set for `predict` must never rewrite a match."""
    return typer.Option(*flags, envvar=f"RATINGS_CORRECT_{name}", help=what, show_default=False)


@dataclass(frozen=True)
class Correction:
    score: Annotated[str | None, _new("SCORE", "Both scores, as in 4-2.")] = None
    home_score: Annotated[int | None, _new("HOME_SCORE", "The home team's score.")] = None
    away_score: Annotated[int | None, _new("AWAY_SCORE", "The away team's score.")] = None
    outcome: Annotated[
        Literal["home", "draw", "away"] | None, _new("OUTCOME", "In place of a score.")
    ] = None
    shootout: Annotated[
        Literal["home", "away"] | None, _new("SHOOTOUT", "Who won the shoot-out.")
    ] = None
    played_at: Annotated[
        str | None, _new("PLAYED_AT", "A date or time.", "--played-at", "--date")
    ] = None
    home: Annotated[str | None, _new("HOME", "The home team.")] = None
    away: Annotated[str | None, _new("AWAY", "The away team.")] = None
    neutral: Annotated[bool | None, _new("NEUTRAL", "Whether the venue was neutral.")] = None
    knockout: Annotated[bool | None, _new("KNOCKOUT", "Whether it was a knockout match.")] = None
    competition: Annotated[str | None, _new("COMPETITION", "The competition.")] = None
    season: Annotated[str | None, _new("SEASON", "The season.")] = None
    weight: Annotated[float | None, _new("WEIGHT", "How much the match counts.")] = None


def void(
    match_id: MatchId,
    condition: Condition,
    place: Place,
    output: options.OutputFormat = Format.TABLE,
) -> None:
    """Withdraw a result or a fixture."""
    from stream.library.writing import repairs

    event = repairs.void(match_id, **asdict(place), **asdict(condition))
    _report(event, f"Voided {match_id}.", output)


def correct(
    match_id: MatchId,
    correction: Correction,
    condition: Condition,
    place: Place,
    allow_future: options.AllowFuture = False,
    output: options.OutputFormat = Format.TABLE,
) -> None:
    """Change a match, give a fixture its result, or bring back a voided match."""
    from stream.library.writing import repairs

    given = asdict(place) | asdict(condition) | asdict(correction)
    event = repairs.correct(match_id, allow_future=allow_future, **given)
    _report(event, f"{match_id} is now {in_words(event) if event else ''}.", output)


def in_words(event: msgspec.Struct) -> str:
    """A result or a fixture."""
    fields = msgspec.to_builtins(event)
    if sides := fields.get("sides"):
        marks = (side.get("score", side.get("place")) for side in sides)
        names = (" + ".join(side["players"]) for side in sides)
        each = (n if m is None else f"{n} ({m:g})" for n, m in zip(names, marks, strict=True))
        return f"{fields['played_at']} {' v '.join(each)}"
    ending = "{home_score}-{away_score}" if "home_score" in fields else "v"
    summary = f"{{played_at}} {{home}} {ending} {{away}}" + " ({outcome})" * ("outcome" in fields)
    return summary.format_map(fields)


def alias(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The old or misspelt name.")],
    same_as: Annotated[str, typer.Argument(metavar="SAME_AS", help="NAME again clears the alias.")],
    place: Place,
    output: options.OutputFormat = Format.TABLE,
) -> None:
    """Count every match of one name for another."""
    from stream.library.writing import rules

    event = rules.alias(name, same_as, **asdict(place))
    _report(event, f'"{name}" now counts as "{same_as}".', output)


def settings(
    place: Place,
    model: options.Models = None,
    preset: options.Preset = None,
    settings_file: options.SettingsFile = None,
    assignments: options.Assignments = None,
    match_minutes: Annotated[
        float | None,
        typer.Option(
            envvar="RATINGS_MATCH_MINUTES", help="A match's length, for forecasts in play."
        ),
    ] = None,
    output: options.OutputFormat = Format.TABLE,
) -> None:
    """Show a pool's settings, or publish new ones for its whole history."""
    from stream.library.writing import rules
    from stream.models.settings import in_full

    choice = options.choice_of(model, preset, settings_file, assignments)
    event = rules.settings(
        settings=choice, match_minutes=match_minutes, warn=ReadingBar().warn, **asdict(place)
    )
    if output is Format.JSON:
        print_json(event)
        return
    rows = [
        {"pool": event.pool, "setting": f"{name}.{key}", "value": _shown(value, output)}
        for name, values in in_full(event.models).items()
        for key, value in values.items()
    ]
    minutes = _shown(event.match_minutes, output)
    rows.append({"pool": event.pool, "setting": "match_minutes", "value": minutes})
    print_rows(rows, output)


def _shown(value: Any, output: Format) -> Any:
    if isinstance(value, str) or (output is Format.CSV and isinstance(value, int | float)):
        return value
    text = msgspec.json.encode(value).decode()
    return text if output is Format.CSV or len(text) <= 60 else text[:59] + "…"


def _report(event: msgspec.Struct | None, sentence: str, output: Format) -> None:
    if event is None:
        note("That is already so: nothing was sent.")
    if output is Format.JSON:
        print_json(event)
    elif event and output is Format.CSV:
        print_rows([event], output)
    elif event:
        print(printable(sentence))
