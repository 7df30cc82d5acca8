"""Noticing that a log counts matches twice, because its feeds spell the teams differently."""

import shlex
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from stream.ledger.view import PoolView

_LATEST = 2_000
"""Enough results to show it, and few enough that the check costs the same on any log."""


def warn_of_doubles(view: "PoolView", warn: Callable[[str], None]) -> None:
    """`publish` sends such aliases itself, but nothing does that for feeds of raw events."""
    pool = view.ledger.store.pools[view.number]
    if not pool["mixed"] or pool["sided"]:
        return
    recent = view.excerpt(view.rows[-_LATEST:])
    if (recent.matches["source"] == recent.matches["source"][:1]).all():
        return
    from stream.resolve.spellings.evidence import spellings_in  # It imports polars.

    dated = recent.matches["played_at"] != 0
    found = spellings_in(recent.matches, dated, recent.teams, recent.labels, recent.policy)
    if sure := [each for each in found if each.sure and each.name not in view.aliases]:
        warn(
            f'Two sources report the same matches for "{sure[0].name}" and "{sure[0].same_as}", '
            f"so those count twice. `ratings sources --pool {shlex.quote(view.name)}` gives the "
            "aliases to add."
        )
