"""Valuing a pool's results: from a request to players, and on to their values."""

from dataclasses import dataclass, replace

import numpy as np

from stream.accel.compiled import Array
from stream.columns.matches import MISSING
from stream.errors import RatingsError
from stream.events.times import UNDATED_DAY, format_time, parse_times
from stream.events.valuations import Grouping, Scoring, ValuationRequest
from stream.ledger.history import History
from stream.models.registry import model_of
from stream.models.settings import ModelSelection, as_layer
from stream.valuation.data.groups import REST, group, group_game, name_of_rest
from stream.valuation.data.influence import match_values
from stream.valuation.data.train_test import new_trial, split
from stream.valuation.deadline import Watch
from stream.valuation.estimates import Estimate
from stream.valuation.games.definitions import MAX_PLAYERS
from stream.valuation.plan import method_of, solve, target_of

MOST_MATCHES_AS_GROUPS = 500
MAX_SINGLE_MATCHES = 2_000_000


@dataclass(frozen=True)
class Valued:
    players: list[str]
    estimate: Estimate
    matches: list[int | None] | None = None
    descriptions: list[str | None] | None = None
    scoring: Scoring | None = None


def value_results(
    request: ValuationRequest, by: Grouping, history: History, watch: Watch
) -> Valued:
    history, name = _with_model(history, request)
    model = model_of(history.settings[name])
    start, until = _time(request.start, "from"), _time(request.until, "until")
    training, scored = split(history, model, start, until)
    trial = new_trial(history, name, training, scored)
    first_scored = history.matches["played_at"][len(training)]
    is_undated = start is None and format_time(first_scored) == UNDATED_DAY
    scoring = Scoring(
        by=by,
        model=name,
        settings=as_layer(history.settings)[name],
        start=None if is_undated else format_time(first_scored if start is None else start),
        until=None if until is None else format_time(until),
        trained_on=len(training),
        scored_on=len(scored),
    )
    notes = []
    if start is None:
        since = "" if is_undated else f", from {scoring.start},"
        notes.append(
            f"No --from was given, so the last fifth of the results{since} was used for scoring."
        )

    method = method_of(request)
    many = by == "match" and len(training) > MOST_MATCHES_AS_GROUPS
    if many and method and model.learns_only_ratings and not request.exact:
        _check_match_count(len(training), MAX_SINGLE_MATCHES, name)
        found = match_values(model, trial, method, target_of(request), watch)
        valued = _single_matches(history, np.arange(len(training)), found, request.top)
    elif by == "match":
        _check_match_count(len(training), MAX_PLAYERS, name)
        groups = group(history, training, by, None)
        found = solve(group_game(model, trial, groups), request, watch)
        valued = _single_matches(history, np.argsort(groups.owners[:, 0]), found, request.top)
    else:
        if by != "team" and not training[by].any():
            if by != "season":
                raise RatingsError(
                    f"No result before {scoring.start} has a {by}. Name its column with --column "
                    f"{by}=NAME, or choose another --by."
                )
            notes.append("The results name no season, so seasons were told apart by their dates.")
        groups = group(history, training, by, request.top)
        found = solve(group_game(model, trial, groups), request, watch)
        valued = Valued(groups.names, found, groups.sizes.tolist())
    estimate = replace(valued.estimate, notes=notes + valued.estimate.notes)
    return replace(valued, estimate=estimate, scoring=scoring)


def _with_model(history: History, request: ValuationRequest) -> tuple[History, str]:
    """The model asked for, or else the first that the request's settings name, or the pool's."""
    chosen = request.model or next(iter(request.settings), None)
    choice = ModelSelection((chosen,) if chosen else (), request.preset, (request.settings,))
    history = history.choosing(choice)
    return history, next(iter(history.settings))


def _time(text: str | None, name: str) -> int | None:
    try:
        return None if text is None else parse_times([text])[0]
    except (ValueError, OverflowError):
        raise RatingsError(f'"{name}" is "{text}", not a date such as 2026-07-19.') from None


def _check_match_count(count: int, limit: int, model: str) -> None:
    if count > limit:
        raise RatingsError(
            f"There are {count:,} matches to value, and the limit is {limit:,} with {model} and "
            f"this method. Models with one rating a team, such as elo, allow "
            f"{MAX_SINGLE_MATCHES:,} unless the answer must be exact. Or value groups of matches."
        )


def _single_matches(history: History, indices: Array, found: Estimate, top: int | None) -> Valued:
    """With `top`, the matches that matter most either way, and the sum of the others."""
    if top is None or top >= len(indices):
        return Valued(history.match_ids(indices), found, None, [*_describe(history, indices)])
    kept, rest = np.split(np.argsort(-np.abs(found.values), kind="stable"), [top])
    players, stderr = history.match_ids(indices[kept]), found.stderr
    merged = replace(
        found,
        values=np.append(found.values[kept], found.values[rest].sum()),
        stderr=None if stderr is None else np.append(stderr[kept], np.linalg.norm(stderr[rest])),
        by_size=None,
        notes=[*found.notes, f"{REST} sums {len(rest):,} matches; its error is a rough guide."],
    )
    descriptions = [*_describe(history, indices[kept]), None]
    return Valued([*players, name_of_rest(players)], merged, [*[1] * top, len(rest)], descriptions)


def _describe(history: History, indices: Array) -> list[str]:
    teams, matches = history.teams, history.matches[indices]
    days = np.datetime_as_string(matches["played_at"].astype("datetime64[us]"), "D").tolist()
    fields = matches[["home", "away", "home_score", "away_score", "outcome"]].tolist()
    return [
        ("" if day == UNDATED_DAY else f"{day} ") + f"{teams[home]} "
        f"{('beat', 'drew with', 'lost to')[outcome] if x == MISSING else f'{x}–{y}'} {teams[away]}"
        for day, (home, away, x, y, outcome) in zip(days, fields, strict=True)
    ]
