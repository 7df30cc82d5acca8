"""A backup's events with some people's names replaced, and the same ratings."""

import re
import secrets
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby, islice
from typing import Any

import msgspec

from stream.codec.decoding import decode_events
from stream.errors import RatingsError, UnknownNameError
from stream.events.inputs import DEFAULT_POOL, clean_name
from stream.events.limits import MAX_NAME_LENGTH
from stream.events.statuses import CALLED_OFF, NOT_STARTED, UNFINISHED, status_key

Event = dict[str, Any]

_IN_A_READ = 10_000
_SHORTEST_WORD = 3
_NOT_FINAL = CALLED_OFF | NOT_STARTED | UNFINISHED
_SHORTENED = re.compile(r"~[0-9a-f]{16}(/[0-9]+)?$")
"""The end of a made id that was too long, and so is a hash of its names."""


class Forgetting:
    """`lines` gives the accepted events, afresh at each call."""

    def __init__(self, names: Sequence[str], lines: Callable[[], Iterable[bytes]]) -> None:
        self._lines, self._mark = lines, f"forgotten-{secrets.token_hex(4)}"
        spellings = sorted(_with_aliases(names, self._events()))
        self.stand_ins = {
            name: self._mark + (f"-{number}" if spellings[1:] else "")
            for number, name in enumerate(spellings, 1)
        }
        self._whole = _pattern(
            [r"(?:[\W_]|%2[5BF])*".join(_words(name)) or re.escape(name) for name in spellings]
        )
        parts = {w for name in spellings for w in _words(name) if len(w) >= _SHORTEST_WORD}
        self._any_part = re.compile("|".join([self._whole.pattern, *sorted(parts)]), re.IGNORECASE)
        self._ids, self._sources = self._renamed()
        self.left = 0
        """How many of the events written still have a name, in a competition or the like."""

    def lines(self) -> Iterator[bytes]:
        for line, event in self._decoded():
            changed, is_theirs = self._without_names(event), self._is_theirs(event)
            others = [changed.get(field, "") for field in ("pool", "competition", "season")]
            self.left += any(map(self._whole.search, _texts_in(others)))
            # An ignored field may say anything about them.
            ignored = Counter(_texts_in(msgspec.json.decode(line))) - Counter(_texts_in(event))
            if changed != event or is_theirs or any(map(self._whole.search, ignored)):
                yield msgspec.json.encode(changed) + b"\n"
            else:
                yield line

    def _events(self) -> Iterator[Event]:
        return (event for _, event in self._decoded())

    def _decoded(self) -> Iterator[tuple[bytes, Event]]:
        """With only the fields that the ledger reads."""
        lines = iter(self._lines())
        while some := [*islice(lines, _IN_A_READ)]:
            events = (event for part, _ in decode_events(some) for event in part)
            yield from zip(some, map(msgspec.to_builtins, events), strict=True)

    def _is_theirs(self, event: Event) -> bool:
        return not self.stand_ins.keys().isdisjoint(_teams_in(event))

    def _renamed(self) -> tuple[dict[str, dict[str, str]], dict[str, str]]:
        """Each pool's new ids, and the new names of sources."""
        ids, sources = defaultdict[str, dict[str, bool]](dict), set[str]()
        for event in self._events():
            sources.update(event.get("trust", ()), [clean_name(event.get("source") or "")])
            if "match_id" in event:
                match_id, own = clean_name(str(event["match_id"])), ids[_pool_of(event)]
                if self._is_theirs(event):
                    names_them = self._any_part.search(match_id) or _SHORTENED.search(match_id)
                else:  # "Ann" is also in the ids of Ann Lee's matches.
                    is_namesake = any(map(self._whole.search, _teams_in(event)))
                    is_known = match_id in own and not _teams_in(event)
                    names_them = None if is_namesake or is_known else self._whole.search(match_id)
                own[match_id] = own.get(match_id, False) or bool(names_them)
        naming = {source: bool(self._whole.search(source)) for source in sources - {""}}
        return {pool: self._in_place(own) for pool, own in ids.items()}, self._in_place(naming)

    def _in_place(self, texts: Mapping[str, bool]) -> dict[str, str]:
        """New texts for those marked. Ids and sources order matches, so each keeps its place."""
        runs = [list(run) for _, run in groupby(sorted(texts), texts.__getitem__)]
        renamed: dict[str, str] = {}
        for at, run in enumerate(runs):
            if texts[run[0]]:
                below, above = runs[at - 1][-1] if at else "", runs[at + 1 : at + 2]
                for new in self._candidates(run, below):
                    order = [below, *new, *(following[0] for following in above)]
                    if sorted(set(order)) == order and max(map(len, new)) <= MAX_NAME_LENGTH:
                        renamed.update(zip(run, new, strict=True))
                        break
                else:
                    raise RatingsError(f'No id that sorts in the place of "{run[0]}" was found.')
        return renamed

    def _candidates(self, run: list[str], below: str) -> Iterator[list[str]]:
        """The name alone replaced; or else a number, after as little as will keep the place."""
        if not any(map(_SHORTENED.search, run)):
            yield [self._any_part.sub(self._mark, text) for text in run]
        before_name = self._any_part.split(run[0])[0] if self._any_part.search(run[0]) else ""
        stems = [before_name, *(below[:length] for length in range(len(below) + 1))]
        for stem in stems:
            for joint in ("", "~", "!", " !"):
                start = f"{stem}{joint}{self._mark}".lstrip()
                yield [f"{start}-{n:0{len(str(len(run)))}}" for n in range(1, len(run) + 1)]

    def _without_names(self, event: Event) -> Event:
        def team(name: Any) -> Any:
            return self.stand_ins.get(clean_name(name), name) if isinstance(name, str) else name

        def source(name: str | None) -> str | None:
            return name and self._sources.get(clean_name(name), name)

        def label(text: Any) -> Any:
            if not isinstance(text, str) or team(text) != text:
                return team(text)
            other, found = self._whole.subn(self._mark, clean_name(text))
            return other[:MAX_NAME_LENGTH] if found else text

        def status(text: str | None) -> Any:
            """One that the ledger acts on stays, though "HT" may be a player's initials too."""
            return text if status_key(text or "") in _NOT_FINAL else label(text)

        def publisher(mark: str) -> str:
            name, at, revision = mark.rpartition("@")
            return (self._sources.get(name) or label(name)) + at + revision

        def setting(value: Any) -> Any:
            if isinstance(value, dict):
                return {team(key): setting(inner) for key, inner in value.items()}
            return value

        of_settings: dict[str, Callable[[Any], Any]] = {
            "anchor": team,
            "controls": lambda names: [*map(label, names)],
        }
        ids = self._ids.get(_pool_of(event), {})
        changes: dict[str, Callable[[Any], Any]] = {
            **dict.fromkeys(("home", "away", "name", "same_as"), team),
            "sides": lambda sides: [s | {"players": [*map(team, s["players"])]} for s in sides],
            "match_id": lambda old: ids.get(clean_name(str(old)), old),
            "source": source,
            "trust": lambda names: [*map(source, names)],
            "published_as": publisher,
            "status": status,
            "labels": lambda labels: {label(name): label(text) for name, text in labels.items()},
            "numbers": lambda numbers: {label(name): pair for name, pair in numbers.items()},
            "models": lambda models: {
                model: {k: of_settings.get(k, setting)(v) for k, v in settings.items()}
                for model, settings in models.items()
            },
        }
        return {k: changes[k](v) if k in changes else v for k, v in event.items()}


def _texts_in(value: Any) -> Iterator[str]:
    """Every key and text at any depth, with its accents composed as a name's are."""
    if isinstance(value, str):
        yield clean_name(value)
    elif isinstance(value, dict | list | tuple):
        for inner in value.items() if isinstance(value, dict) else value:
            yield from _texts_in(inner)


def _pool_of(event: Event) -> str:
    return clean_name(event.get("pool", DEFAULT_POOL))


def _teams_in(event: Event) -> list[str]:
    names = [event[field] for field in ("home", "away", "name", "same_as") if field in event]
    return [*map(clean_name, names + [p for s in event.get("sides", ()) for p in s["players"]])]


def _with_aliases(names: Sequence[str], events: Iterable[Event]) -> set[str]:
    """And every other name that now counts for the same person."""
    known, aliases = set[str](), dict[tuple[str, str], tuple[int, str]]()
    for event in events:
        known.update(teams := _teams_in(event), map(str, event.get("labels", {}).values()))
        if event["type"] == "alias":
            key, version = (_pool_of(event), teams[0]), (event.get("revision", 0), teams[1])
            aliases[key] = max(version, aliases.get(key, version))
    found = set(map(clean_name, names))
    for name in sorted(found - known):
        raise UnknownNameError("team or player called", name, known)
    links = [{name, same_as} for (_, name), (_, same_as) in aliases.items()]
    while more := {name for link in links if link & found for name in link} - found:
        found |= more
    return found


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name)


def _pattern(names: list[str]) -> re.Pattern[str]:
    """Each as whole words, the longest first."""
    choices = "|".join(sorted(names, key=len, reverse=True))
    return re.compile(rf"(?<![^\W_])(?:{choices})(?![^\W_])", re.IGNORECASE)
