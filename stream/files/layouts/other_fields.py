"""Which columns hold a match's time, venue, status and labels."""

import re

from stream.errors import option
from stream.files.cells.clocks import CLOCK
from stream.files.cells.dates import looks_like_a_date
from stream.files.cells.values import UNREADABLE
from stream.files.cells.words import AT_NEUTRAL, IN_PLAY, WAITING, round_in, status_in, venue_in
from stream.files.cells.zones import zone_in
from stream.files.layouts.claims import Claims, are_flags, is_number, most
from stream.files.layouts.column_names import (
    CHESS,
    HOME_AND_AWAY,
    LIKELY_STATUS,
    NAMES,
    ODDS,
    ODDS_TRIPLES,
    Sides,
)
from stream.files.options import ReadOptions

_HEAVY = 20
_MOST_SAMPLED = 300
_BY_NAME = ("match_id", "id", "neutral", "knockout", "competition", "season", "source", "sequence")
_OF_TWO_SIDES = (
    *("first_shooter", "note", "home_shots", "away_shots"),
    *("home_shots_on_target", "away_shots_on_target"),
)
_ABOUT_TIME = re.compile(r"date|time|start|kickoff|begin|commence|playedat|completedat|finishedat")
_NOT_WHEN_PLAYED = re.compile(r"birth|dob|updat|modif|scrap|retriev|access|regist|import|last|next")
_ABOUT_CLOCKS = re.compile(
    r"start|kickoff|tipoff|faceoff|^(local|str)?time(utc|gmt|local|\w?\wt)?$"
)
_NOT_A_START = re.compile(r"season|tourn|league|event|half|period")
_DOTTED = re.compile(r"([01]?\d|2[0-3])\.[0-5]\d")
_MINUTES = re.compile(r"\d\d?:\d\d")
_INSTANT = re.compile(r"\d{10}(\d{3})?(\.\d+)?|\d{4}-\d\d-\d\d[T ]\d\d:\d\d.*")
_HOSTS = ("host", "home", "hometeam")


def claim_venue(claims: Claims, sides: Sides, *, by_row: bool) -> None:
    """Says where the first side played: in a word, a flag or the host's name."""
    if "venue" in claims.named or sides in CHESS:
        return
    if sides in HOME_AND_AWAY:
        claims.claim(("venue",), NAMES["venue"].split(), _some_are_neutral)
        return
    teams = {c for f in ("home", "away") if not by_row for c in claims.filled(claims.columns[f])}
    named = [at for name in NAMES["venue"].split() for at in claims.free(name)]
    for at in named + claims.free(""):
        cells, name = claims.filled(at), claims.names[at]
        is_host = name in _HOSTS and most(teams.__contains__)(cells)
        is_flag = (
            ("home" in name or name == "host")
            and "away" not in name
            and are_flags([c.removeprefix("-") for c in cells])
        )
        if cells and (
            is_host or is_flag or _are_venues(cells) or (name and _some_are_neutral(cells))
        ):
            claims.columns["venue"] = at
            return


def _are_venues(cells: list[str]) -> bool:
    """Sides called A and B are not away."""
    return most(lambda cell: venue_in(cell) >= 0, 0.8)(cells) and "B" not in cells


def _some_are_neutral(cells: list[str]) -> bool:
    return _are_venues(cells) or any(venue_in(cell) == AT_NEUTRAL for cell in cells)


def claim_details(claims: Claims, name: str, reading: ReadOptions, *, two_sided: bool) -> None:
    _claim_times(claims, two_sided=two_sided)
    for field in (*_BY_NAME, "revision", *(_OF_TWO_SIDES[:1] if two_sided else ())):
        claims.claim((field,), NAMES[field].split())
    if not {"played_at", "year"} & claims.columns.keys():
        claims.claim(("season",), ["year"])
    if two_sided:
        _claim_status(claims)
        for field in _OF_TWO_SIDES[1:]:
            claims.claim((field,), NAMES[field].split())
        if "phome" not in claims:  # Or they are the fair odds of our own forecasts.
            claims.claim(ODDS, ODDS_TRIPLES)
        claims.claim(("round",), NAMES["round"].split(), _are_knockout_rounds)
    for field, is_meant, otherwise in (
        ("weight", _are_weights, f"every match would count over {_HEAVY} times"),
        ("pool", _are_pools, "it seems to hold the groups of a tournament"),
    ):
        if not claims.claim((field,), [field], is_meant) and field not in claims.named:
            for title in (claims.header[at] for at in claims.free(field)):
                reading.warn(
                    f'{name}: "{title}" was not read, as {otherwise}. '
                    f"To read it, pass {option('columns', {field: title})}."
                )


def _are_weights(cells: list[str]) -> bool:
    heavy = [c for c in cells if re.fullmatch(r"\d{2,3}(\.\d+)?", c) and float(c) > _HEAVY]
    return not cells or len(heavy) < len(cells)


def _are_pools(cells: list[str]) -> bool:
    return not cells or not all(re.fullmatch(r"(?i:pool |group )?[A-L]", cell) for cell in cells)


def _are_knockout_rounds(cells: list[str]) -> bool:
    return any(round_in(cell) >= round_in("R256") for cell in set(cells))


def _claim_status(claims: Claims) -> None:
    def are_known(cells: list[str]) -> bool:
        return bool(cells) and most(lambda cell: status_in(cell) != UNREADABLE, 0.8)(cells)

    sure = [at for name in NAMES["status"].split() for at in claims.free(name)]
    sure += [at for at in claims.unclaimed() if re.match(r"(\w+\.)?status\.", claims.header[at])]
    likely = [at for name in LIKELY_STATUS.split() for at in claims.free(name)]
    likely += [at for at in claims.unclaimed() if claims.names[at].endswith("status")]
    likely = [at for at in likely if not re.match("home|away|team|player", claims.names[at])]
    likely += [at for at in claims.unclaimed()[:_MOST_SAMPLED] if _says_unplayed(claims.filled(at))]
    if "status" not in claims.named:
        known = [at for at in sure + likely if are_known(claims.filled(at))]
        claims.columns |= zip(["status"], known or sure, strict=False)
    flags = [*NAMES["finished"].split(), "statustypecompleted", "statusfinished"]
    claims.claim(("finished",), flags, lambda c: bool(c) and (are_flags(c) or "100" in c))
    for field in ("called_off", "called_off 2", "called_off 3"):
        if "called_off" not in claims.named:
            claims.claim((field,), NAMES["called_off"].split())


def _says_unplayed(cells: list[str]) -> bool:
    """Whatever its title. Short words, such as "open" and "pre", are as often something else."""
    texts = set(cells)
    return len(texts) < 10 and any(t[6:] and status_in(t) in (WAITING, IN_PLAY) for t in texts)


def _claim_times(claims: Claims, *, two_sided: bool) -> None:
    def are_dates(cells: list[str]) -> bool:
        return bool(cells) and most(_is_a_date)(cells[:20])

    def are_clocks(cells: list[str]) -> bool:
        # Games that mostly take under six hours, to odd minutes, say how long and not when.
        lengths = [cell for cell in cells if re.fullmatch(r"[0-5]:\d\d", cell)]
        if 2 * len(lengths) > len(cells) and any(cell[-1] not in "05" for cell in lengths):
            return False
        if {"method", "round"} <= {*claims.names} and most(_MINUTES.fullmatch)(cells):
            return False  # How far into its last round a fight ended.
        return any(map(has_clock, cells)) or not cells or most(_DOTTED.fullmatch)(cells)

    def has_clock(cell: str) -> bool:
        return bool(re.search(CLOCK, cell)) and cell[0].isdigit()

    names, field = NAMES["played_at"].split(), ("played_at",)
    if not (
        claims.claim(field, names, are_dates)
        or "played_at" in claims.named
        or claims.claim(("year", "month", "day"), ["year month day"])
        or claims.claim(field, ("time", "day"), are_dates)
    ):
        _claim_any_date(claims)
        # A column that is called a date must be one.
        unsure = ("data", "kickoff", "starttime", "endtime", "gameday", "when")
        claims.claim(field, [each for each in names if each not in unsure])
    if two_sided or "time" in claims.named:  # In a race, it is how long each took.
        claims.claim(("time",), NAMES["time"].split(), are_clocks)
        others = [n for n in claims.names if _ABOUT_CLOCKS.search(n) and not _NOT_A_START.search(n)]
        others.sort(key=lambda name: "utc" not in name)
        claims.claim(("time",), others, lambda c: bool(c) and are_clocks(c) and most(has_clock)(c))
        claims.claim(("time_zone",), NAMES["time_zone"].split())
    days = claims.filled(claims.columns["played_at"]) if "played_at" in claims.columns else []
    if days and "time" not in claims.columns and not any(map(_INSTANT.fullmatch, days)):
        stamps = NAMES["timestamp"].split()
        claims.claim(("timestamp",), stamps, lambda c: bool(c) and most(_INSTANT.fullmatch, 1)(c))


def _is_a_date(text: str) -> bool:
    if is_number(text) and text.count(".") < 2:
        digits = len(text.partition(".")[0])
        return digits in (5, 8, 9, 10, 12, 13, 14)
    return looks_like_a_date(text) or bool(re.fullmatch(r"\d\.\d+[eE]\+?(09|12)", text))


def _claim_any_date(claims: Claims) -> None:
    """One under an unknown name, such as `fixture.date`."""
    found = [
        at
        for at in claims.unclaimed()
        if _ABOUT_TIME.search(claims.names[at])
        and not _NOT_WHEN_PLAYED.search(claims.names[at])
        and (cells := claims.filled(at)[:20])
        and all(_is_a_date(cell) and len(cell) > 5 for cell in cells)
    ]
    # A tournament's own dates say less than a match's, and UTC more than local time.
    found.sort(key=lambda at: (-len(set(claims.filled(at))), "utc" not in claims.names[at]))
    claims.columns |= zip(["played_at"], found, strict=False)


def zone_of_title(title: str) -> str | None:
    """As in "Start (ET)" or "date_utc"."""
    last = re.search(r"[\s_(\[]([A-Za-z]{2,4}(?:[-+][\d:]+)?)[)\]]?$", title.strip())
    return last[1] if last and zone_in(last[1]) is not None else None
