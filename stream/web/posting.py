"""Appending posted events: all of them, or none."""

import time
from collections.abc import Mapping

import msgspec
import numpy as np

from stream.accel.compiled import Array, kernel
from stream.codec.batch import read_new_batch
from stream.ledger.dry_run import DryRun
from stream.ledger.queries.far_dates import far_ahead_in
from stream.web import limits
from stream.web.problems import Reason, Refusal
from stream.workers.follower import EmbeddedRater, Follower

_split = msgspec.json.Decoder(list[msgspec.Raw]).decode
_QUOTE, _BACKSLASH, _COMMA = b'"\\,'
_OPENING, _CLOSING = tuple(b"[{"), tuple(b"]}")
_OUTDATED = "The log has a higher revision, so this event changes nothing."


class Receipt(msgspec.Struct, frozen=True, omit_defaults=True):
    """`offset` is that of the last event; on Kafka, each pool's partition has its own.

    `rejected` appears, with status 207, only if another writer on Kafka got in first, or these
    events met a fault that froze their pool. `ignored` lists events that change nothing, as the log
    has a higher revision.
    """

    events: int
    offset: int | None
    offsets: dict[str, int]
    rejected: list[Reason] = []
    ignored: list[Reason] = []


def post_events(follower: Follower, body: bytes, *, allow_future: bool = False) -> Receipt:
    records = _records_in(body)
    if not records:
        return Receipt(0, None, {})
    batch = read_new_batch(records)
    pools = [pool or "" for pool in batch.pools()]
    with follower.exclusive():
        if not allow_future:
            batch = batch.refusing(
                far_ahead_in(follower.ledger.store, batch, time.time_ns() // 1000)
            )
        trial = DryRun(follower.ledger, batch)
        if not (reasons := trial.rejections):
            ends = follower.append(records, pools)
    if reasons:
        raise _refusal(422 if batch.refused else 409, reasons, len(records))
    if not isinstance(follower, EmbeddedRater):
        # An event that was accepted now counts as a repeat; one that lost a race is rejected again.
        with follower.exclusive():
            reasons = DryRun(follower.ledger, batch).rejections
    if frozen := follower.frozen:
        reasons |= {at: frozen[pool] for at, pool in enumerate(pools) if pool in frozen}
    ignored = dict.fromkeys(trial.recorded.outdated, _OUTDATED)
    offsets = {pool: ends[follower.log.home_of(pool)] for pool in dict.fromkeys(pools)}
    return Receipt(len(records), offsets[pools[-1]], offsets, _listed(reasons), _listed(ignored))


def _records_in(body: bytes) -> list[bytes]:
    body = body.strip()
    if not body.startswith(b"["):
        return [body]
    # Counted first: a list of tiny items takes thirty times its size once it is split.
    if body.count(b",") >= limits.MAX_EVENTS:
        count = _count_items(np.frombuffer(body, "u1"))
        if count > limits.MAX_EVENTS:
            raise Refusal(
                413, f"The post has {count:,} events; the limit is {limits.MAX_EVENTS:,}."
            )
    try:
        return list(map(bytes, _split(body)))
    except (msgspec.DecodeError, RecursionError) as error:
        raise Refusal(422, f"The body is not a JSON list of events: {error}.") from None


@kernel
def _count_items(text: Array) -> int:
    """Of a JSON list that is not empty."""
    count, depth, in_string, is_escaped = 1, 0, False, False
    for byte in text:
        if in_string:
            in_string = is_escaped or byte != _QUOTE
            is_escaped = not is_escaped and byte == _BACKSLASH
        else:
            in_string = byte == _QUOTE
            depth += int(byte in _OPENING) - int(byte in _CLOSING)
            count += depth == 1 and byte == _COMMA
    return count


def _refusal(status: int, reasons: Mapping[int, str], total: int) -> Refusal:
    first = min(reasons)
    message = reasons[first]
    if total > 1:
        message = (
            f"Nothing was stored: {len(reasons):,} of {total:,} events cannot be used. "
            f"At index {first}: {message}"
        )
    return Refusal(status, message, _listed(reasons))


def _listed(reasons: Mapping[int, str]) -> list[Reason]:
    return [Reason(index, reasons[index]) for index in sorted(reasons)]
