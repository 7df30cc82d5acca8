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
    from stream.analysis.forecast.sides import SidesPrediction
    from stream.ledger.history import History


MAX_FULL_FORECASTS = 100_000
_GRID_SIDE, _MOST_NOTES = 6, 5
_SIDE_FORMATS = {"p_win": ".1%", "expected_place": ".2f"}
_IN_PLAY = (
    "home",
    "away",
    "minute",
    "home_score",
    "away_score",
    "model",
    "p_home",
    "p_draw",
    "p_away",
)


def register(app: typer.Typer) -> None:
    app.command()(with_groups(predict))


def predict(
    source: Source,
    home: Annotated[str | None, typer.Option(envvar="RATINGS_HOME", help="The home team.")] = None,
    away: Annotated[str | None, typer.Option(envvar="RATINGS_AWAY", help="The away team.")] = None,
    side: Annotated[
        list[str] | None,
        typer.Option(
            envvar="RATINGS_SIDE",
            metavar="A,B,...",
            help="One side's players, in place of --home and --away. Give two or more.",
        ),
    ] = None,
    neutral: Annotated[
        bool, typer.Option("--neutral", envvar="RATINGS_NEUTRAL", help="Neither is at home.")
    ] = False,
    on: Annotated[
        str | None, typer.Option(envvar="RATINGS_ON", metavar="DATE", help="The day of the match.")
    ] = None,
    competition: options.Competition = None,
    minute: Annotated[
        float | None, typer.Option(envvar="RATINGS_MINUTE", help="The minutes played so far.")
    ] = None,
    score: Annotated[
        str | None, typer.Option(envvar="RATINGS_SCORE", metavar="2-0", help="The score so far.")
    ] = None,
    match_minutes: Annotated[
        float | None,
        typer.Option(envvar="RATINGS_MATCH_MINUTES", help="A match's length: the pool's, or 90."),
    ] = None,
    newcomer: Annotated[
        list[str] | None,
        typer.Option(
            envvar="RATINGS_NEWCOMER",
            metavar="TEAM",
            help="A team with no results yet. Repeatable.",
        ),
    ] = None,
    fixtures: Annotated[
        str | None,
        typer.Option(envvar="RATINGS_FIXTURES", metavar="FILE", help="Matches to forecast."),
    ] = None,
    as_of: options.AsOf = None,
    output: options.OutputFormat = Format.TABLE,
) -> None:
    """Forecast one match, before it or in play; a file of fixtures; or else the pool's own."""
    from dataclasses import replace

    from stream.analysis.forecast import predict as analysis
    from stream.analysis.forecast.fixtures import fixture_between, with_newcomers
    from stream.library.dates import time_of
    from stream.library.names import players_in
    from stream.library.predict import lasting, predict_sides, with_fixtures
    from stream.library.replay import history_as_of

    def print_sides(history: "History", sides: list[list[str]]) -> None:
        names = known(history)
        sides = [[player for name in each for player in players_in(name, names)] for each in sides]
        found = predict_sides(
            history, sides, on=on, competition=competition, newcomers=newcomer or (), as_of=as_of
        )
        _print_sides(found, output)

    def known(history: "History") -> set[str]:
        return {*history.teams, *history.aliases, *(newcomer or ())}

    if side:
        if (home, away, minute, score, fixtures) != (None,) * 5:
            raise RatingsError("--side does not go with --home, --away, --fixtures or a score.")
        print_sides(source.history().choosing(source.choice()), list(map(options.listed, side)))
        return
    is_one = home is not None and away is not None
    if not is_one and (home, away, on, competition, minute, score) != (None,) * 6:
        raise RatingsError("To forecast one match, give both --home and --away.")
    if is_one and fixtures:
        raise RatingsError("Give --home and --away, or --fixtures, not both.")
    played_at = None if on is None else time_of(on, "--on")
    whole = source.history()
    if home and away and (minute, score) == (None, None):
        sides = [players_in(name, known(whole)) for name in (home, away)]
        if sides[0][1:] or sides[1][1:]:
            print_sides(whole.choosing(source.choice()), sides)
            return
    history = history_as_of(whole, source.choice(), as_of, fits=True)

    if home is not None and away is not None:
        history = with_newcomers(lasting(history, match_minutes), (), newcomer or ())
        if output is Format.CSV and (minute, score) == (None, None):
            match = fixture_between(history, home, away, neutral, played_at, competition)
            history = replace(history, fixtures=match, fixture_ids=[""], fixture_odds=None)
            _print_frame(history, output)
            return
        prediction = analysis.predict(
            analysis.forecaster_of(history),
            history,
            home,
            away,
            neutral=neutral,
            played_at=played_at,
            competition=competition,
            minute=minute,
            score=score,
        )
        if output is Format.CSV:
            print_rows([{field: getattr(prediction, field) for field in _IN_PLAY}], output)
        else:
            (print_json if output is Format.JSON else _print_match)(prediction)
        return

    with source.reading() as reading:
        history = with_fixtures(history, fixtures, newcomer or (), neutral=neutral, **reading)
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

    from stream.analysis.forecast.predict import forecaster_of
    from stream.analysis.forecast.sides import predict_all

    states, out = forecaster_of(history), sys.stdout.buffer
    for first in range(0, len(history.fixtures), 100):
        span = slice(first, first + 100)
        odds = None if history.fixture_odds is None else history.fixture_odds[span]
        some = predict_all(states, history, history.fixtures[span], history.fixture_ids[span], odds)
        out.write((b"," if first else b"[") + msgspec.json.encode(some)[1:-1])
    out.write(b"]\n")


def _print_frame(history: "History", output: Format) -> None:
    from stream.analysis.forecast.predict import newcomer_note, unlinked_note
    from stream.files.writing import with_times_as_text, write_csv
    from stream.library.predict import forecasts_frame

    frame = with_times_as_text(forecasts_frame(history))
    if output is Format.CSV:
        write_csv(frame, sys.stdout.buffer)
        return
    if "side" in frame.columns:
        print_rows(frame.drop("played_at", "model").to_dicts(), output, formats=_SIDE_FORMATS)
        return
    notes: dict[str, None] = {}
    is_dated, rows = frame["played_at"].n_unique() > 1, []
    for match in frame.iter_rows(named=True):
        row = {"date": match["played_at"][:10]} if is_dated else {}
        row |= {"home": match["home"], "away": match["away"]}
        row |= {"home win": match["p_home"], "draw": match["p_draw"], "away win": match["p_away"]}
        if match.get("bookmaker_odds_home") is not None:
            for column, prefix in (("fair odds", "fair"), ("bookmakers' odds", "bookmaker")):
                odds = (match[f"{prefix}_odds_{outcome}"] for outcome in ("home", "draw", "away"))
                row[column] = " ".join(f"{price:5.2f}" if price else "    -" for price in odds)
        if match.get("p_over") is not None:
            row["likeliest"] = f"{match['likeliest_home']}–{match['likeliest_away']}"
            row |= {f"over {match['line']:g}": match["p_over"], "both score": match["p_both_score"]}
        for side in ("home", "away"):
            if match[f"{side}_is_new"]:
                row[side] += " (new)"
                notes[newcomer_note(match[side])] = None
        if not match["linked"]:
            row["note"] = "not linked"
            notes[unlinked_note(match["home"], match["away"])] = None
        rows.append(row)
    print_rows(rows, output, formats={column: ".1%" for row in rows for column in row})
    note(printable(" ".join([f"Forecast by {frame['model'][0]}.", *list(notes)[:_MOST_NOTES]])))


def _print_sides(prediction: "SidesPrediction", output: Format) -> None:
    from stream.analysis.forecast.predict import newcomer_note
    from stream.analysis.forecast.sides import side_rows

    if output is Format.JSON:
        print_json(prediction)
        return
    print_rows(side_rows(prediction), output, formats=_SIDE_FORMATS)
    draw = "" if prediction.p_draw is None else f" The chance of a draw is {prediction.p_draw:.1%}."
    notes = map(newcomer_note, prediction.newcomers[:_MOST_NOTES])
    note(printable(" ".join([f"Forecast by {prediction.model}.{draw}", *notes])))


def _print_match(prediction: "Prediction") -> None:
    print(printable(prediction.heading), end="\n\n")
    rows = [
        {"fair odds" if column == "fair_odds" else column: value for column, value in row.items()}
        for row in prediction.outcomes()
    ]
    print_rows(rows, Format.TABLE, formats=dict.fromkeys(rows[0], ".1%") | {"fair odds": ",.2f"})
    if len(prediction.models) > 1:
        source = "the models' blend" if prediction.model == "blend" else prediction.model
        print(f"The chances are from {source}.")
    for text in prediction.notes:
        print(printable(text))
    if prediction.scorelines:
        _print_scorelines(prediction.scorelines)


def _print_scorelines(scores: "Scorelines") -> None:
    print(f"\nMean score   {scores.home_goals:.2f}–{scores.away_goals:.2f} ({scores.model})")
    print(f"Likeliest    {scores.summary}")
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
