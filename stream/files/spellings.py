"""Giving each team one name, where files that list the same matches spell it differently."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from stream.columns.arrays import concatenate_records
from stream.events.inputs import Sources
from stream.files.listing import Listing
from stream.resolve.spellings.evidence import spellings_in

_MOST_SHOWN = 5


def with_one_spelling(
    listing: Listing, policy: Sources, warn: Callable[[str], None]
) -> tuple[Listing, dict[str, dict[str, str]]]:
    """Returns each pool's aliases too. Ids stay as they were made, as they do in a log."""
    sources = listing.matches["source"]
    if (sources == sources[:1]).all():
        return listing, {}
    matches, dated = concatenate_records([listing.matches]), listing.entries["dated"].to_numpy()
    aliases, doubts, start = dict[str, dict[str, str]](), list[str](), 0
    numbers = {team: number for number, team in enumerate(listing.teams)}
    for count, pool in listing.entries["pool"].rle().struct.unnest().iter_rows():
        span, start = slice(start, start + count), start + count
        found = spellings_in(matches[span], dated[span], listing.teams, listing.labels, policy)
        doubts += [spelling.doubt() for spelling in found if not spelling.sure]
        if sure := [spelling for spelling in found if spelling.sure]:
            aliases[pool] = {spelling.name: spelling.same_as for spelling in sure}
            counts_as = np.arange(len(numbers))
            counts_as[[numbers[s.name] for s in sure]] = [numbers[s.same_as] for s in sure]
            for side in ("home", "away"):
                matches[side][span] = counts_as[matches[side][span]]
    if pairs := [f'"{name}" as "{to}"' for own in aliases.values() for name, to in own.items()]:
        more = f", and {len(pairs) - _MOST_SHOWN:,} more" if pairs[_MOST_SHOWN:] else ""
        shown = ", ".join(pairs[:_MOST_SHOWN])
        warn(f"The files list the same matches under other names. Counted {shown}{more}.")
    if doubts:
        warn("\n".join([*doubts[:_MOST_SHOWN], "`ratings sources` lists all such names."]))
    return replace(listing, matches=matches), aliases
