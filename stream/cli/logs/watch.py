"""`ratings watch`."""

import sys
import time
from typing import TYPE_CHECKING, Annotated

import typer

from stream.cli import options
from stream.cli.options import Format
from stream.cli.printing import note
from stream.errors import LogUnavailableError, RatingsError

if TYPE_CHECKING:
    from stream.events.outputs import OutputEvent

_MOVES_SHOWN = 6
_RETRY_S = 5


def register(app: typer.Typer) -> None:
    app.command()(watch)


def watch(
    log: options.LogAddress = options.DEFAULT_LOG,
    prefix: options.Prefix = options.DEFAULT_PREFIX,
    pool: options.Pool = None,
    from_start: Annotated[
        bool, typer.Option(envvar="RATINGS_FROM_START", help="Begin with the first stored event.")
    ] = False,
    follow: Annotated[
        bool, typer.Option(envvar="RATINGS_FOLLOW", help="Keep waiting for new events.")
    ] = True,
    rejected: Annotated[
        bool, typer.Option(envvar="RATINGS_REJECTED", help="Show rejected events too.")
    ] = False,
    output: options.OutputFormat = Format.TABLE,
) -> None:
    """Follow rating changes, forecasts and changes to matches."""
    import msgspec

    from stream.events.inputs import clean_name
    from stream.events.outputs import OutputEvent
    from stream.log.connect import open_log

    if output is Format.CSV:
        raise RatingsError("Events do not fit CSV. Use --format json, or --format table.")
    topics = ["changes", "forecasts", "matches", *(["rejected"] if rejected else [])]
    key = pool and clean_name(pool).encode()
    decode = msgspec.json.Decoder(OutputEvent).decode
    with open_log(log, prefix) as opened:
        cursor = {} if from_start else opened.end_of_outputs(topics)
        while True:
            try:
                events, cursor = opened.outputs(topics, cursor, wait_s=1.0 if follow else 0.0)
            except LogUnavailableError as error:
                if not follow:
                    raise
                note(f"{error} Waiting for it.")
                time.sleep(_RETRY_S)
                continue
            if not events and not follow:
                return
            lines = [event.value for event in events if not key or event.key == key]
            if output is Format.TABLE:
                lines = [describe(decode(line)).encode() for line in lines]
            sys.stdout.buffer.writelines(line + b"\n" for line in lines)
            sys.stdout.buffer.flush()


def describe(event: "OutputEvent") -> str:
    """An event in one line, for people."""
    from stream.events.outputs import Forecast, MatchChanged, RatingChanged, Rejected

    match event:
        case RatingChanged(changes=[]):
            text = f"{event.cause:<11}  no model of the pool rates sides of players"
        case RatingChanged(changes=changes):
            shown = [change for change in changes if change.model == changes[0].model]
            shown.sort(key=lambda change: -abs(change.after - change.before))
            moves = [f"{c.team} {c.before:.5g} → {c.after:.5g}" for c in shown[:_MOVES_SHOWN]]
            more = f", and {len(shown) - _MOVES_SHOWN} more" if shown[_MOVES_SHOWN:] else ""
            text = f"{event.cause:<11}  {changes[0].model}: {', '.join(moves)}{more}"
        case Forecast(sides=list(sides)):
            best = sorted(sides, key=lambda side: -side.p_win)[:_MOVES_SHOWN]
            wins = [f"{' / '.join(side.players[:_MOVES_SHOWN])} {side.p_win:.0%}" for side in best]
            more = f", and {len(sides) - len(best)} more" if sides[_MOVES_SHOWN:] else ""
            text = f"{event.stage:<11}  {', '.join(wins)}{more} ({event.model})"
        case Forecast():
            chances = f"{event.p_home:.0%} / {event.p_draw:.0%} / {event.p_away:.0%}"
            text = f"{event.stage:<11}  {event.home} v {event.away}: {chances} ({event.model})"
        case MatchChanged():
            score = "v" if event.home_score is None else f"{event.home_score}-{event.away_score}"
            text = f"{event.change:<11}  {event.home} {score} {event.away} ({event.match_id})"
        case Rejected():
            text = f"{'rejected':<11}  {event.reason}"
        case _:
            text = repr(event)
    return "".join(filter(str.isprintable, f"{event.pool or '-'} @{event.offset}  {text}"))
