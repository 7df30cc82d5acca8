"""Names that look alike. That proves nothing, but says which schedules are worth comparing."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping

_COMMONEST = 20
"""A name made only of words that more teams have, such as "United", is like none of them."""
_ANOTHER_SIDE = re.compile(
    r"women|womens|ladies|girls|boys|wfc|frauen|femenino|feminin|feminines?|youth|juniors?"
    r"|academy|reserves?|ii|iii|jr|[bcw]|.*\d.*"
)


def alike_pairs(names: Mapping[int, str]) -> Iterator[tuple[int, int]]:
    """Those where one name has all the words of the other, as "Leeds" and "Leeds United FC"."""
    words = {team: _words(name) for team, name in names.items()}
    having = defaultdict[str, list[int]](list)
    for team, own in words.items():
        for word in own:
            having[word].append(team)
    for team, own in words.items():
        others = min((having[word] for word in own), key=len, default=[])
        for other in others if len(others) <= _COMMONEST else ():
            extra = words[other] - own
            if (
                other != team
                and own <= words[other]
                and not any(map(_ANOTHER_SIDE.fullmatch, extra))
            ):
                yield min(team, other), max(team, other)


def _words(name: str) -> frozenset[str]:
    plain = re.sub(r"[.'’\u0300-\u036f]", "", unicodedata.normalize("NFKD", name.casefold()))
    return frozenset(re.findall(r"\w+", plain))
