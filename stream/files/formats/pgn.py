"""Chess games in Portable Game Notation: the tags, and the marker that ends the moves."""

import re
from collections.abc import Sequence
from itertools import chain

import polars as pl

from stream.files.formats.grid import SAMPLE_ROWS, Grid
from stream.files.formats.opening import Document
from stream.files.options import ReadOptions

# Some programs leave a quote inside a value unescaped, so a value ends at the quote before "]".
_PAIR = rb'\[\s*(\w[\w+#=:-]*)\s*"((?:[^\\\n]|\\.){0,100000}?\\?)"\s*\]'
_TAG = re.compile(_PAIR)
_TOKEN = re.compile(
    rb"(?P<tag>%s)|(?P<comment>\{[^}]*\}?)|;[^\n]*|(?<![^\n])%%[^\n]*" % _PAIR
    + rb'|(?P<stray>\[\s*\w+\s*")|(?P<moves>[^\[{;%]+)'
)
_MARKER = re.compile(rb"(?<![\w/.-])(1-0|0-1|1/2-1/2|\*)(?![\w/-])")
_NEXT_GAME = re.compile(rb'\n\s*\n\[Event "')
_ESCAPE = re.compile(r'\\(["\\])')
_UNKNOWN = ("?", "??:??:??")


def pgn_grid(document: Document, reading: ReadOptions) -> Grid:
    name, data = document.name, document.data
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")
    reading.check_size(name, cells=data.count(b"["))
    games, starts, broken = list[dict[bytes, bytes]](), list[int](), dict[int, str]()
    in_moves = True
    for token in _TOKEN.finditer(data):
        kind = token.lastgroup
        if kind == "tag":
            if in_moves or token[2] in games[-1]:  # The game before may have had no moves at all.
                games.append({})
                starts.append(token.start())
                reading.check_size(name, rows=len(games))
            games[-1][token[2]], in_moves = token[3], False
        elif kind == "moves" and games and not token[0].isspace():
            in_moves = True
            if (marker := _MARKER.search(token[0][-40:])) and marker[0] != b"*":
                stated = games[-1].setdefault(b"Result", marker[0])
                if stated in (b"", b"?"):
                    games[-1][b"Result"] = marker[0]
                elif stated != marker[0] and _MARKER.fullmatch(stated):
                    ending = f"{stated.decode()}, but its moves end in {marker[0].decode()}"
                    broken[len(games) - 1] = f"Its Result tag is {ending}."
        elif kind == "comment" and games and _NEXT_GAME.search(token[0]):
            broken[len(games) - 1] = "A comment is never closed, and hides the games after it."
        elif kind == "stray" and games:
            broken[len(games) - 1] = 'A tag in or after it is not of the form [Name "value"].'
    for game in games:
        game.setdefault(b"Result", b"*")
    tags = list(dict.fromkeys(chain.from_iterable(games)))
    reading.check_size(name, columns=len(tags))

    def column(at: int, count: int | None = None) -> list[str]:
        values = (game.get(tags[at], b"").decode() for game in games[:count])
        is_name = tags[at] in (b"White", b"Black")
        return [
            "" if v in _UNKNOWN and not is_name else _ESCAPE.sub(r"\1", v) if "\\" in v else v
            for v in values
        ]

    def places(rows: Sequence[int]) -> list[str]:
        lines = (data.count(b"\n", 0, starts[row]) + 1 for row in rows)
        return [f"line {line}" for line in lines]

    return Grid(
        name,
        [tag.decode() for tag in tags],
        read=lambda chosen: [pl.Series(column(at), dtype=pl.String) for at in chosen],
        sample=lambda at: column(at, SAMPLE_ROWS),
        places=places,
        rows=len(games),
        broken=broken,
        layout="pgn",
    )
