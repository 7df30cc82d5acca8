"""The errors that users are meant to read.

Advice names an option through `option`, and the interface that made the call chooses the words.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches

Wording = Callable[[str, object], str]
"""Writes an option, given its keyword in the library and a value or None."""


def in_python(name: str, value: object) -> str:
    if value is None:
        return f"`{name}`"
    is_plain = isinstance(value, int | float)
    return f"`{name}={value if is_plain else json.dumps(value, ensure_ascii=False)}`"


_wording = ContextVar[Wording]("wording", default=in_python)
current_wording = _wording.get


def option(name: str, value: object = None) -> str:
    """An option as this user would write it. Call it where the message is made, not at import.

    `name` is the library's keyword, and `value` what the library would take: a text, a number, a
    boolean, a list or a dict.
    """
    return _wording.get()(name, value)


@contextmanager
def worded(wording: Wording) -> Iterator[None]:
    """Each interface runs its calls inside this."""
    token = _wording.set(wording)
    try:
        yield
    finally:
        _wording.reset(token)


class RatingsError(Exception):
    """Says what went wrong, where, and what to do about it."""


class UnknownNameError(RatingsError):
    """A pool, team, model or setting that does not exist, with the nearest that do."""

    def __init__(self, kind: str, name: str, choices: Iterable[str]) -> None:
        by_folded = {choice.casefold(): choice for choice in choices}
        nearest = get_close_matches(name[:300].casefold(), by_folded, n=3, cutoff=0.5)
        if nearest:
            advice = "Did you mean " + " or ".join(f'"{by_folded[n]}"' for n in nearest) + "?"
        elif by_folded:
            listed = sorted(by_folded.values())
            advice = "Choose from: " + ", ".join(listed[:20]) + (", …" if listed[20:] else ".")
        else:
            advice = "There are none yet."
        super().__init__(f'There is no {kind} "{name[:300]}". {advice}')


class SeveralPoolsError(RatingsError):
    """A job for one pool was not told which."""

    def __init__(self, pools: Sequence[str]) -> None:
        names = ", ".join(pools[:10])
        super().__init__(
            f"There are {len(pools)} pools ({names}). Choose one with {option('pool')}."
        )


class LogUnavailableError(RatingsError):
    """The log cannot be reached or written just now; the same call may work later."""


class LogLostError(RatingsError):
    """The log was deleted, replaced or cut short. Trying again will not help."""


class PoolFrozenError(RatingsError):
    """This process cannot rate one pool, and goes on with the others."""


class RatingsWarning(UserWarning):
    """Something in the results that may be a mistake, but does not stop the job."""
