"""Keeping only the results that have some labels."""

from collections.abc import Sequence

from stream.errors import UnknownNameError
from stream.ledger.history import Conditions, History


def narrowed(histories: Sequence[History], where: Conditions | None) -> list[History]:
    """A pool that never has those labels is left out. It is an error if none has."""
    kept, errors = [], []
    for history in histories:
        try:
            kept.append(history.where(where or {}))
        except UnknownNameError as error:
            errors.append(error)
    if errors and not kept:
        raise errors[0]
    return kept
