"""Choosing how to answer: exactly where that is quick, and otherwise by sampling."""

import math
from dataclasses import replace

from stream.errors import RatingsError, option
from stream.events.valuations import DEFAULT_TIME_LIMIT_S, MAX_TIME_LIMIT_S, ValuationRequest
from stream.valuation.deadline import OutOfTime, Watch
from stream.valuation.estimates import Estimate, Target
from stream.valuation.games.definitions import MAX_ENUMERATED, MAX_PLAYERS, Game
from stream.valuation.games.exact import enumerated, leave_one_out
from stream.valuation.methods import BANZHAF, LEAVE_ONE_OUT, SHAPLEY, Semivalue
from stream.valuation.sampling import FEWEST_SAMPLES_A_PLAYER, sampled

DEFAULT_PRECISION, DEFAULT_MATCH_PRECISION = 0.01, 0.05
DEFAULT_ALPHA, DEFAULT_BETA = 4.0, 1.0
QUICK_S = 20.0
_QUICK_PLAYERS = 20
_ALWAYS_FINISHED = 2_048
_MOMENT_S = 0.1


def method_of(request: ValuationRequest) -> Semivalue | None:
    """None for the least core, which is no weighting of marginals."""
    if request.method == "beta":
        return Semivalue(request.alpha or DEFAULT_ALPHA, request.beta or DEFAULT_BETA)
    if request.alpha or request.beta:
        raise RatingsError(
            f"{option('alpha')} and {option('beta')} belong to {option('method', 'beta')}."
        )
    return {"shapley": SHAPLEY, "banzhaf": BANZHAF, "loo": LEAVE_ONE_OUT}.get(request.method)


def target_of(request: ValuationRequest) -> Target:
    default = DEFAULT_MATCH_PRECISION if request.by == "match" else DEFAULT_PRECISION
    precision = request.precision or (None if request.samples else default)
    return Target(precision, request.samples, request.seed)


def time_limit_s(request: ValuationRequest) -> float:
    """A number of samples is meant to be repeatable, so by default the clock does not cut it."""
    return request.time_limit_s or (MAX_TIME_LIMIT_S if request.samples else DEFAULT_TIME_LIMIT_S)


def solve(game: Game, request: ValuationRequest, watch: Watch) -> Estimate:
    players, method = len(game.players), method_of(request)
    whole_s = game.cost_s * 2.0**players if players <= MAX_ENUMERATED else float("inf")
    fewest_s = game.cost_s * players * (1 if method == LEAVE_ONE_OUT else FEWEST_SAMPLES_A_PLAYER)
    is_limited, merge = request.samples or request.time_limit_s, _merge_advice(request)
    if players > MAX_PLAYERS and method != LEAVE_ONE_OUT:
        raise RatingsError(
            f"There are {players:,} players, and the limit is {MAX_PLAYERS:,}. "
            f"{option('method', 'loo')} takes any number.{merge}"
        )
    if fewest_s > MAX_TIME_LIMIT_S and not is_limited:
        raise RatingsError(
            f"An answer for {players:,} groups of this much data would take over an hour. "
            f"Give {option('time_limit_s')} for a rough one.{merge}"
        )
    if method == LEAVE_ONE_OUT:
        if whole_s <= _MOMENT_S and not is_limited:
            return enumerated(game, method, watch)
        return leave_one_out(game, target_of(request), watch)

    must_enumerate, notes = method is None or request.exact, []
    needs = f"{option('exact', True) if method else 'least-core'} needs every coalition"
    if must_enumerate and whole_s > MAX_TIME_LIMIT_S:
        raise RatingsError(
            f"{needs}, and {players:,} players have too many: the limit is {MAX_ENUMERATED} "
            f"players and about an hour of work.{merge}"
        )
    if must_enumerate and request.samples and request.samples < 2**players:
        raise RatingsError(f"{needs}: {2**players:,}, which is more than {option('samples')}.")
    quick_s = max(min(QUICK_S, time_limit_s(request)), fewest_s)
    is_quick = whole_s <= quick_s and (players <= _QUICK_PLAYERS or not whole_s)
    if must_enumerate or (is_quick and not request.samples):
        grace = math.inf if must_enumerate else max(2.0**players / 4, _ALWAYS_FINISHED)
        try:
            return enumerated(game, method, watch, grace=grace)
        except OutOfTime:  # The cost was only a guess.
            notes.append("There was no time to try every coalition.")
    if method is None:
        raise RatingsError(f"{needs}, which would take longer than {option('time_limit_s')}.")
    found = sampled(game, method, target_of(request), watch)
    notes += [*found.notes, "The core is checked only for exact values."]
    return replace(found, notes=notes)


def _merge_advice(request: ValuationRequest) -> str:
    is_grouped = request.by not in (None, "match")
    return f" Or merge the smaller groups, with {option('top')}." if is_grouped else ""
