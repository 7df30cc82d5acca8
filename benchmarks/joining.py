"""What joining costs as a log grows, in a ledger with no broker.

Two feeds report the same matches of 16 pools, with the default models. The ledger writes every
event for the 200,000 reports that lead up to each size, in batches of 5,000, and absorbs the rest.
The cost is the median batch's CPU time, decoding included.
"""

import statistics
import time

import numpy as np

from benchmarks.figures import Figure, versus
from benchmarks.kafka_rig import as_records
from benchmarks.made_up_feeds import two_feeds
from stream.codec.batch import read_batch
from stream.ledger.ledger import Ledger
from stream.ledger.view import PoolView, pool_names

SMALL, LARGE, TIMED, BATCH = 1_000_000, 10_000_000, 200_000, 5_000


def microseconds_a_report(ledger: Ledger, start: int, end: int) -> float:
    for first in range(start, end - TIMED, TIMED):
        records = as_records(two_feeds(first, TIMED, 16))
        ledger.absorb(read_batch(records, first + np.arange(TIMED)))
    seconds = []
    for first in range(end - TIMED, end, BATCH):
        records = as_records(two_feeds(first, BATCH, 16))
        began = time.thread_time()
        ledger.apply(read_batch(records, first + np.arange(BATCH)))
        seconds.append(time.thread_time() - began)
    assert sum(PoolView(ledger, pool).results for pool in pool_names(ledger)) == end // 2
    return 1e6 * statistics.median(seconds) / BATCH


def run() -> list[Figure]:
    ledger = Ledger()
    small = microseconds_a_report(ledger, 0, SMALL)
    large = microseconds_a_report(ledger, SMALL, LARGE)
    job, unit = f"Joining two feeds, at {LARGE:,} reports", "µs a report"
    return [versus(job, large, unit, f"at {SMALL:,}", small, 0.9)]
