"""Choosing how to answer: exactly where that is quick, and otherwise by sampling."""

from contextlib import suppress
from dataclasses import replace

from stream.errors import RatingsError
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
        raise RatingsError("--alpha and --beta belong to --method beta.")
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
    if players > MAX_PLAYERS:
        raise RatingsError(
            f"There are {players:,} players, and the limit is {MAX_PLAYERS:,}. "
            "Use --top to merge the smaller groups."
        )
    whole_s = game.cost_s * 2.0**players if players <= MAX_ENUMERATED else float("inf")
    if method == LEAVE_ONE_OUT:
        return (
            enumerated(game, method, watch) if whole_s <= _MOMENT_S else leave_one_out(game, watch)
        )
    if method is None or request.exact:
        if whole_s > MAX_TIME_LIMIT_S:
            raise RatingsError(
                f"{'--exact' if method else 'least-core'} needs every coalition, and {players:,} "
                f"players have too many: the limit is {MAX_ENUMERATED} players and about an hour "
                "of work. Use --top to merge the smaller groups."
            )
        return enumerated(game, method, watch)

    fewest_s = game.cost_s * players * FEWEST_SAMPLES_A_PLAYER
    quick_s = max(min(QUICK_S, time_limit_s(request)), fewest_s)
    if whole_s <= quick_s and (players <= _QUICK_PLAYERS or not whole_s) and not request.samples:
        with suppress(OutOfTime):  # The cost was only a guess.
            return enumerated(game, method, watch, grace=max(2.0**players / 4, _ALWAYS_FINISHED))
    if fewest_s > MAX_TIME_LIMIT_S:
        raise RatingsError(
            f"Even a rough answer for {players:,} groups of this much data would take over an "
            "hour. Use --top to merge the smaller groups."
        )
    try:
        found = sampled(game, method, target_of(request), watch)
    except OutOfTime:
        raise RatingsError(
            f"The time limit of {time_limit_s(request):g} s is too short for even a rough answer "
            f"for {players:,} players. Raise --time-limit or leave it out, or use --top to merge "
            "the smaller groups."
        ) from None
    return replace(found, notes=[*found.notes, "The core is checked only for exact values."])
