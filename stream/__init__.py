"""Rating Stream: ratings, forecasts and valuations from a log of match results."""

from importlib import import_module
from typing import Any

# Loaded on first use, so that `ratings --help` does not wait for numba and polars.
_HOMES = {
    "RatingsError": "stream.errors",
    "RatingsWarning": "stream.errors",
    "alias": "stream.library.rules",
    "correct": "stream.library.repairs",
    "export": "stream.library.exporting",
    "publish": "stream.library.publishing",
    "settings": "stream.library.rules",
    "trust": "stream.library.rules",
    "poll": "stream.library.feeds.polling",
    "sources": "stream.library.feeds.comparing",
    "disputes": "stream.library.feeds.comparing",
    "match_history": "stream.library.feeds.match_record",
    "void": "stream.library.repairs",
    "inspect": "stream.library.inspection",
    "load": "stream.library.sources",
    "backtest": "stream.library.evaluation",
    "fit": "stream.library.evaluation",
    "value": "stream.library.valuation",
    "GapError": "stream.library.subscriber",
    "Subscriber": "stream.library.subscriber",
    "RatingChanged": "stream.events.outputs",
    "Forecast": "stream.events.outputs",
    "subscribe": "stream.library.subscriber",
    "status": "stream.workers.audit",
    "verify": "stream.workers.audit",
    "open_log": "stream.log.connect",
    "rating_changes": "stream.library.replay",
    "replay": "stream.library.replay",
    "informative_pairs": "stream.library.arena",
    "leaderboard": "stream.library.arena",
    "win_matrix": "stream.library.arena",
    "explain": "stream.library.explain",
    "balance": "stream.library.seeding",
    "predict_sides": "stream.library.predict",
    "Model": "stream.models.contract",
    "ModelSettings": "stream.models.contract",
    "MatchChanged": "stream.events.outputs",
    "UNPLAYED": "stream.columns.matches",
    "check_model": "stream.models.checks",
    "inline": "stream.accel.compiled",
    "register": "stream.models.registry",
    "pair": "stream.library.seeding",
    "predict": "stream.library.predict",
    "predict_fixtures": "stream.library.predict",
    "seed_bracket": "stream.library.seeding",
    "seed_pots": "stream.library.seeding",
    "simulate": "stream.library.simulate",
}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'stream' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return list(__all__)
