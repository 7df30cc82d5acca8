"""Keeping only the results that have some labels."""

from collections.abc import Sequence

from stream.errors import RatingsError, UnknownNameError, option
from stream.ledger.history import Conditions, History


def conditions_in(texts: Sequence[str]) -> dict[str, list[str]]:
    """From LABEL=TEXT, as a command or a query has them."""
    conditions: dict[str, list[str]] = {}
    for condition in texts:
        label, equals, text = condition.partition("=")
        if not equals:
            raise RatingsError(
                f'"{condition[:300]}" needs a label and a text, as in '
                f"{option('where', {'prompt': '8'})}."
            )
        conditions.setdefault(label.strip(), []).append(text)
    return conditions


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
