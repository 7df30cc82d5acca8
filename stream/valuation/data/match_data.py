"""Valuing a pool's results: from a request to players, and on to their values."""

from dataclasses import dataclass, replace

import msgspec
import numpy as np

from stream.accel.compiled import Array
from stream.errors import RatingsError, option
from stream.events.valuations import Scoring, ValuationRequest
from stream.ledger.history import History
from stream.models.registry import model_of
from stream.valuation.data.fitted import Refits
from stream.valuation.data.groups import Groups, group, group_game, labels_for, name_of_rest
from stream.valuation.data.influence import BackwardPasses
from stream.valuation.data.overlap import by_version
from stream.valuation.data.scoring import scoring_for
from stream.valuation.data.single_matches import describe, largest_matches, match_values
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
    split, scoring = scoring_for(request, by, history, trusted)
    name, fitted, notes = scoring.model, split.history.settings.fitted, list(split.notes)
    own, groups = split.history.take(np.arange(split.valued)), None
    if by == "source" and own.reports:
        split, groups = by_version(split, own.reports(np.arange(split.valued)), request.top)
    elif by != "match":
        groups = _labelled_groups(own, by, request.top)

    refits = fitted and Refits.of(split, fitted)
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


def _labelled_groups(history: History, by: str, top: int | None) -> Groups:
    if (labels := labels_for(history, by)) and not labels.codes.any():
        raise RatingsError(
            f"No result to train on has a {by}. Name its column, as in "
            f"{option('columns', {by: 'NAME'})}, or choose another {option('by')}."
        )
    return group(history, by, top)


def _has_backward_pass(history: History, name: str) -> bool:
    is_simple = model_of(history.settings[name]).learns_only_ratings
    return is_simple and not history.matches["lineup"].any()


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
