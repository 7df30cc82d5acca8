"""Rating Stream: ratings, forecasts and valuations from a log of match results."""

from importlib import import_module
from typing import Any

# Loaded on first use, so that `ratings --help` does not wait for numba and polars.
_HOMES = {
    "RatingsError": "stream.errors",
    "RatingsWarning": "stream.errors",
    "alias": "stream.library.writing.rules",
    "correct": "stream.library.writing.repairs",
    "export": "stream.library.writing.exporting",
    "publish": "stream.library.writing.publishing",
    "settings": "stream.library.writing.rules",
    "trust": "stream.library.writing.rules",
    "poll": "stream.library.feeds.polling",
    "sources": "stream.library.feeds.comparing",
    "disputes": "stream.library.feeds.comparing",
    "match_history": "stream.library.feeds.match_record",
    "void": "stream.library.writing.repairs",
    "inspect": "stream.library.inspection",
    "load": "stream.library.sources",
    "backtest": "stream.library.evaluation",
    "fit": "stream.library.evaluation",
    "value": "stream.library.valuation",
    "GapError": "stream.library.subscribing.subscriber",
    "Subscriber": "stream.library.subscribing.subscriber",
    "RatingChanged": "stream.events.outputs",
    "Forecast": "stream.events.outputs",
    "subscribe": "stream.library.subscribing.subscriber",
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
