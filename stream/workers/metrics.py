"""Prometheus metrics, for whichever process rates."""

from collections.abc import Iterable, Mapping

import numpy as np
from prometheus_client import CONTENT_TYPE_LATEST, Counter, Gauge, Histogram, generate_latest

from stream.ledger.ledger import Ledger
from stream.ledger.outbox import Outbox
from stream.ledger.view import PoolView
from stream.models.settings import why_missing

CONTENT_TYPE = CONTENT_TYPE_LATEST
_LARGEST_POOLS = 20  # A series for each of thousands of pools would swamp Prometheus.

RESULTS = Counter("ratings_results", "New matches rated, each counted once.")
REJECTIONS = Counter("ratings_rejections", "Input events rejected.")
RESTATEMENTS = Counter("ratings_restatements", "Rewinds, for late, corrected or voided results.")
RESTATEMENT_DEPTH = Histogram(
    "ratings_restatement_depth", "Matches rewound.", buckets=[10**power for power in range(8)]
)
COMMIT_SECONDS = Histogram(
    "ratings_commit_seconds",
    "Time to commit a batch's outputs.",
    buckets=[0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10],
)
NOT_READY = Gauge("ratings_not_ready", "1 while a worker restores, or cannot reach the broker.")
FROZEN_POOLS = Gauge("ratings_frozen_pools", "Pools frozen by a fault in the product.")
_LAG = Gauge("ratings_lag", "Offsets not yet rated.", ["partition"])
_LOG_LOSS = Gauge("ratings_recent_log_loss", "Over about 500 matches.", ["pool", "model"])


def exposition() -> bytes:
    return generate_latest()


def count(outbox: Outbox) -> None:
    """Call it once the outbox is committed."""
    RESULTS.inc(outbox.results)
    REJECTIONS.inc(len(outbox.rejections))
    RESTATEMENTS.inc(len(outbox.rewinds))
    for depth in outbox.rewinds:
        RESTATEMENT_DEPTH.observe(depth)


def set_lag(by_partition: Mapping[int, int]) -> None:
    _LAG.clear()
    for partition, lag in by_partition.items():
        _LAG.labels(partition).set(lag)


def recent_log_losses(ledger: Ledger) -> dict[tuple[str, str], float]:
    """By pool and model, for the largest pools."""
    store = ledger.store
    results = store.pools["results"][: len(store.pool_list)]
    largest = [store.pool_list[p] for p in np.argsort(-results)[:_LARGEST_POOLS] if results[p]]
    return {
        (pool, model): loss
        for pool in largest
        if not why_missing(PoolView(ledger, pool).settings)
        for model, loss in PoolView(ledger, pool).recent_log_loss().items()
    }


def set_recent_log_loss(losses: Iterable[Mapping[tuple[str, str], float]]) -> None:
    _LOG_LOSS.clear()
    for of_ledger in losses:
        for labels, loss in of_ledger.items():
            _LOG_LOSS.labels(*labels).set(loss)
