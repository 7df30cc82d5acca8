"""`ratings predict`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from stream.cli import options
from stream.cli.groups import with_groups
from stream.cli.options import Format
from stream.cli.printing import note, print_json, print_rows, printable
from stream.cli.source import Source
from stream.errors import RatingsError

if TYPE_CHECKING:
    from stream.analysis.forecast.markets import Scorelines
    from stream.analysis.forecast.predict import Prediction
    from stream.ledger.history import History


MAX_FULL_FORECASTS = 100_000
_GRID_SIDE = 6


def register(app: typer.Typer) -> None:
    app.command()(with_groups(predict))


def predict(
    source: Source,
    home: Annotated[str | None, typer.Option(envvar="RATINGS_HOME", help="The home team.")] = None,
    away: Annotated[str | None, typer.Option(envvar="RATINGS_AWAY", help="The away team.")] = None,
    neutral: Annotated[
        bool, typer.Option("--neutral", envvar="RATINGS_NEUTRAL", help="Neither is at home.")
    ] = False,
    on: Annotated[
        str | None, typer.Option(envvar="RATINGS_ON", metavar="DATE", help="The day of the match.")
    ] = None,
    competition: options.Competition = None,
    fixtures: Annotated[
        str | None,
        typer.Option(envvar="RATINGS_FIXTURES", metavar="FILE", help="Matches to forecast."),
    ] = None,
    as_of: options.AsOf = None,
    output: options.OutputFormat = Format.TABLE,
) -> None:
    """Forecast one match, a file of fixtures, or else the pool's own fixtures."""
    from dataclasses import replace

    from stream.analysis.forecast.predict import fixture_between, predict_each, states_of
    from stream.library.dates import time_of
    from stream.library.predict import with_fixtures
    from stream.library.replay import history_as_of

    is_one = home is not None and away is not None
    if not is_one and (home, away, on, competition) != (None,) * 4:
        raise RatingsError("To forecast one match, give both --home and --away.")
    if is_one and fixtures:
        raise RatingsError("Give --home and --away, or --fixtures, not both.")
    played_at = None if on is None else time_of(on, "--on")
    history = history_as_of(source.history(), source.choice(), as_of)

    if home is not None and away is not None:
        match = fixture_between(history, home, away, neutral, played_at, competition)
        if output is Format.CSV:
            _print_frame(replace(history, fixtures=match, fixture_ids=[""]), output)
        else:
            (prediction,) = predict_each(states_of(history), history, match, [None])
            (print_json if output is Format.JSON else _print_match)(prediction)
        return

    with source.reading() as reading:
        history = with_fixtures(history, fixtures, neutral=neutral, **reading)
    if not len(history.fixtures):
        raise RatingsError(
            f'Pool "{history.pool}" has no fixtures. Give --home and --away, or --fixtures FILE.'
        )
    if output is not Format.JSON:
        _print_frame(history, output)
    elif len(history.fixtures) > MAX_FULL_FORECASTS:
        raise RatingsError(f"JSON holds {MAX_FULL_FORECASTS:,} fixtures. Use --format csv.")
    else:
        _print_json_list(history)


def _print_json_list(history: "History") -> None:
    """A few at a time, as a grid of basketball scores is large."""
    import msgspec

    from stream.analysis.forecast.predict import predict_each, states_of

    states, out = states_of(history), sys.stdout.buffer
    for first in range(0, len(history.fixtures), 100):
        span = slice(first, first + 100)
        some = predict_each(states, history, history.fixtures[span], history.fixture_ids[span])
        out.write((b"," if first else b"[") + msgspec.json.encode(some)[1:-1])
    out.write(b"]\n")


def _print_frame(history: "History", output: Format) -> None:
    from stream.files.writing import with_times_as_text, write_csv
    from stream.library.predict import forecasts_frame

    frame = with_times_as_text(forecasts_frame(history))
    if output is Format.CSV:
        write_csv(frame, sys.stdout.buffer)
        return
    is_dated, rows = frame["played_at"].n_unique() > 1, []
    for match in frame.iter_rows(named=True):
        row = {"date": match["played_at"][:10]} if is_dated else {}
        row |= {"home": match["home"], "away": match["away"]}
        row |= {"home win": match["p_home"], "draw": match["p_draw"], "away win": match["p_away"]}
        if match.get("p_over") is not None:
            row["likeliest"] = f"{match['likeliest_home']}–{match['likeliest_away']}"
            row |= {f"over {match['line']:g}": match["p_over"], "both score": match["p_both_score"]}
        rows.append(row)
    print_rows(rows, output, formats={column: ".1%" for row in rows for column in row})
    note(f"Forecast by {frame['model'][0]}.")


def _print_match(prediction: "Prediction") -> None:
    venue = ", at a neutral venue" if prediction.neutral else ""
    print(printable(f"{prediction.home} v {prediction.away}{venue}"), end="\n\n")
    odds = prediction.fair_odds
    outcomes = (
        (f"{prediction.home} win", "p_home", odds.home),
        ("Draw", "p_draw", odds.draw),
        (f"{prediction.away} win", "p_away", odds.away),
    )
    rows = [
        {"outcome": name, "chance": getattr(prediction, field), "fair odds": price}
        | {m: of[field] for m, of in prediction.models.items() if len(prediction.models) > 1}
        for name, field, price in outcomes
    ]
    print_rows(rows, Format.TABLE, formats=dict.fromkeys(rows[0], ".1%") | {"fair odds": ",.2f"})
    if len(prediction.models) > 1:
        print(f"The chances are from {prediction.model}, whose recent forecasts were best.")
    if prediction.scorelines:
        _print_scorelines(prediction.scorelines)


def _print_scorelines(scores: "Scorelines") -> None:
    likeliest = ", ".join(f"{s.home}–{s.away} {s.p:.1%}" for s in scores.likeliest[:5])
    print(f"\nMean score   {scores.home_goals:.2f}–{scores.away_goals:.2f} ({scores.model})")
    print(f"Likeliest    {likeliest}")
    print(f"Both score   {scores.p_both_score:.1%}")

    best = scores.likeliest[0]
    top, left = (
        max(0, likely - lowest - _GRID_SIDE // 2)
        for likely, lowest in ((best.home, scores.home_from), (best.away, scores.away_from))
    )
    grid = [
        {"home \\ away": scores.home_from + i}
        | {str(scores.away_from + j): p for j, p in enumerate(row[left:][:_GRID_SIDE], left)}
        for i, row in enumerate(scores.grid[top:][:_GRID_SIDE], top)
    ]
    totals = [{"total": t.line, "over": t.p_over, "under": t.p_under} for t in scores.totals]
    handicaps = [
        {"handicap": h.line, "home": h.p_home, "level": h.p_level or None, "away": h.p_away}
        for h in scores.handicaps
    ]
    for rows, spec in ((grid, "d"), (totals, "g"), (handicaps, "+zg")):
        first, *chances = rows[0]
        print()
        print_rows(rows, Format.TABLE, formats={first: spec} | dict.fromkeys(chances, ".1%"))
