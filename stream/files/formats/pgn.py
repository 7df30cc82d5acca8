"""Chess games in Portable Game Notation. Only the tags are read."""

import re
from collections.abc import Sequence
from itertools import chain

import polars as pl

from stream.files.formats.grid import SAMPLE_ROWS, Grid
from stream.files.formats.opening import Document

_TAG = re.compile(rb'\[[ \t]*(\w+)[ \t]+"(.*?)"[ \t]*\]')
_TAGS_OR_COMMENT = re.compile(
    rb'((?:\[[ \t]*\w+[ \t]+".*?"[ \t]*\]\s*)+)|\{[^}]*\}|;[^\r\n]*|[^\[{;]+'
)
_ESCAPE = re.compile(r'\\(["\\])')
_UNKNOWN = ("?", "????.??.??", "??:??:??")


def pgn_grid(document: Document) -> Grid:
    games: list[dict[bytes, bytes]] = []
    starts = []
    for section in _TAGS_OR_COMMENT.finditer(document.data):
        if section[1]:
            games.append({})
            starts.append(section.start())
            for tag, value in _TAG.findall(section[1]):
                if tag in games[-1]:  # The game before had no moves at all.
                    games.append({})
                    starts.append(section.start())
                games[-1][tag] = value
    if any(b"UTCDate" in game for game in games):
        games = [{b"UTCDate": game.get(b"Date", b"")} | game for game in games]
    tags = list(dict.fromkeys(chain.from_iterable(games)))

    def column(at: int, count: int | None = None) -> list[str]:
        values = (game.get(tags[at], b"").decode() for game in games[:count])
        return ["" if v in _UNKNOWN else _ESCAPE.sub(r"\1", v) if "\\" in v else v for v in values]

    def places(rows: Sequence[int]) -> list[str]:
        lines = (document.data.count(b"\n", 0, starts[row]) + 1 for row in rows)
        return [f"line {line}" for line in lines]

    return Grid(
        document.name,
        [tag.decode() for tag in tags],
        read=lambda chosen: [pl.Series(column(at), dtype=pl.String) for at in chosen],
        sample=lambda at: column(at, SAMPLE_ROWS),
        places=places,
    )
