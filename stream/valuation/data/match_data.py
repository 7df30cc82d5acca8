"""Valuing a pool's results: from a request to players, and on to their values."""

from dataclasses import dataclass, replace

import msgspec
import numpy as np

from stream.accel.compiled import Array
from stream.analysis.arena.votes import between_two_teams
from stream.columns.matches import LABELS, MISSING
from stream.errors import RatingsError, option
from stream.events.times import UNDATED_DAY, format_time, parse_times
from stream.events.valuations import Scoring, ValuationRequest
from stream.ledger.history import History
from stream.models.bradley_terry import BRADLEY_TERRY
from stream.models.registry import model_of
from stream.models.settings import ModelSelection, as_layer
from stream.valuation.data.cross_validation import cross_validated
from stream.valuation.data.fitted import Refits
from stream.valuation.data.groups import Groups, group, group_game, labels_for, name_of_rest
from stream.valuation.data.influence import BackwardPasses
from stream.valuation.data.overlap import by_version, undisputed
from stream.valuation.data.single_matches import describe, largest_matches, match_values
from stream.valuation.data.splits import Split, by_time, on_trusted
from stream.valuation.data.streamed import streamed_losses
from stream.valuation.deadline import Watch
from stream.valuation.estimates import Estimate
from stream.valuation.games.definitions import MAX_PLAYERS
from stream.valuation.methods import LEAVE_ONE_OUT
from stream.valuation.plan import DEFAULT_MATCH_PRECISION, method_of, solve, target_of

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
    request: ValuationRequest, by: str, history: History, trusted: History | None, watch: Watch
) -> Valued:
    are_votes = history.settings.leading_fit is not None
    history = _with_model(history.where(request.where), request)
    name = history.settings.names[0]
    start, until = _time(request.start, "from"), _time(request.until, "until")
    history = _rated_by(name, history if until is None else history.until(until))
    if len(history.matches) < (1 if trusted else 2):
        when = "" if until is None else f" before {format_time(until)}"
        raise RatingsError(
            f'Pool "{history.pool}" has {len(history.matches)} results{when} that {name} rates. '
            "A valuation needs at least one to train on and one to score on."
        )

    overlaps = by == "source" and history.reports is not None
    if trusted:
        split = on_trusted(history, _rated_by(name, trusted, history))
    elif start is None and (are_votes or name == BRADLEY_TERRY or _is_unordered(history, by)):
        history = between_two_teams(history)
        split = cross_validated(
            history, None if overlaps else labels_for(history, by), request.seed
        )
    else:
        split = by_time(history, start)
    split = _scorable(split, name, undisputed(trusted or history))
    own = history.take(np.arange(split.valued))
    scoring = Scoring(
        by=by,
        model=name,
        settings=as_layer(history.settings)[name],
        start=_first_scored(split, start),
        until=None if until is None else format_time(until),
        trained_on=split.valued,
        scored_on=split.scored,
        scheme=split.scheme,
    )
    notes, groups = _notes_on(split, by, start), None
    if overlaps and own.reports:
        split, groups = by_version(split, own.reports(np.arange(split.valued)), request.top)
    elif by != "match":
        groups = _labelled_groups(own, by, request.top)

    refits = history.settings.fitted and Refits.of(split, history.settings.fitted)
    if refits:
        scoring.settings["l2"] = refits.whole.settings.l2
        if not request.precision and not request.samples:  # A refit costs far more than a replay.
            request = msgspec.structs.replace(request, precision=DEFAULT_MATCH_PRECISION)

    def solved(groups: Groups) -> Estimate:
        owners, players = groups.owners, len(groups.names)
        losses = refits.losses(owners) if refits else streamed_losses(split, name, owners, players)
        return solve(group_game(groups, losses), request, watch)

    method = method_of(request)
    has_passes = refits or _has_backward_pass(split.history, name)
    if groups:
        valued = Valued(groups.names, solved(groups), groups.sizes.tolist())
    elif split.valued > MOST_MATCHES_AS_GROUPS and method and has_passes and not request.exact:
        _check_match_count(split.valued, MAX_SINGLE_MATCHES, name)
        passes = refits or BackwardPasses(split, name)
        found = match_values(passes, split.valued, method, target_of(request), watch)
        valued = _single_matches(own, np.arange(split.valued), found, request.top)
    else:
        most = MAX_SINGLE_MATCHES if method == LEAVE_ONE_OUT else MAX_PLAYERS
        _check_match_count(split.valued, most, name)
        groups = group(own, by, None)
        valued = _single_matches(own, np.argsort(groups.owners[:, 0]), solved(groups), request.top)

    estimate = replace(valued.estimate, notes=notes + valued.estimate.notes)
    return replace(valued, estimate=estimate, scoring=scoring)


def _with_model(history: History, request: ValuationRequest) -> History:
    """Only the model asked for, or else the first that the settings name, or the pool's."""
    choice = ModelSelection((), request.preset, (request.settings,))
    chosen = request.model or next(iter(request.settings), None)
    chosen = chosen or choice.over(history.settings).names[0]
    return history.choosing(replace(choice, models=(chosen,)), fits=True)


def _rated_by(name: str, history: History, settled: History | None = None) -> History:
    settings = (settled or history).settings
    rates_sides = name in settings and model_of(settings[name]).rates_sides
    return history if rates_sides else between_two_teams(history)


def _is_unordered(history: History, by: str) -> bool:
    """Undated rows that each name a voter or the like. A ladder's undated sheets are in order."""
    times, is_own = history.matches["played_at"], by in history.own_labels and by not in LABELS
    return is_own and times[0] == times[-1] and not history.matches["lineup"].any()


def _labelled_groups(history: History, by: str, top: int | None) -> Groups:
    if (labels := labels_for(history, by)) and not labels.codes.any():
        raise RatingsError(
            f"No result to train on has a {by}. Name its column, as in "
            f"{option('columns', {by: 'NAME'})}, or choose another {option('by')}."
        )
    return group(history, by, top)


def _scorable(split: Split, name: str, settled: Array) -> Split:
    """`settled` is for the split's last results, which take in all that are scored."""
    settings, matches = split.history.settings, split.history.matches
    split = split.scoring_only(np.append(np.ones(len(matches) - len(settled), bool), settled))
    if not split.folds:
        raise RatingsError(
            "The sources split evenly on every result to score on. Say which to believe, with "
            f"{option('trust')}."
        )
    if name in settings and model_of(settings[name]).scores:
        split = split.scoring_only(matches["home_score"] != MISSING)
    if not split.folds:
        raise RatingsError(
            f"{name} is scored on goals, and no result to score on has any. "
            f"Try {option('model', 'elo')}."
        )
    return split


def _has_backward_pass(history: History, name: str) -> bool:
    is_simple = model_of(history.settings[name]).learns_only_ratings
    return is_simple and not history.matches["lineup"].any()


def _first_scored(split: Split, start: int | None) -> str | None:
    if split.scheme != "later-results":
        return None
    first = format_time(
        split.history.matches["played_at"][split.valued] if start is None else start
    )
    return None if start is None and first == UNDATED_DAY else first


def _notes_on(split: Split, by: str, start: int | None) -> list[str]:
    notes = list(split.notes)
    if split.scheme == "later-results" and start is None:
        since = f", from {first}," if (first := _first_scored(split, None)) else ""
        notes.append(
            f"No {option('start')} was given, so the last fifth of the results{since} was used "
            "for scoring."
        )
    if by == "season" and not split.history.matches["season"][: split.valued].any():
        notes.append("The results name no season, so seasons were told apart by their dates.")
    return notes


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
            f"{MAX_SINGLE_MATCHES:,} between two teams unless the answer must be exact. "
            "Or value groups of matches."
        )


def _single_matches(history: History, indices: Array, found: Estimate, top: int | None) -> Valued:
    if top is None or top >= len(indices):
        return Valued(history.match_ids(indices), found, None, [*describe(history, indices)])
    kept, merged = largest_matches(found, top)
    players = history.match_ids(indices[kept])
    descriptions = [*describe(history, indices[kept]), None]
    sizes: list[int | None] = [*[1] * top, len(indices) - top]
    return Valued([*players, name_of_rest(players)], merged, sizes, descriptions)
