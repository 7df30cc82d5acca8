"""Files that list a match twice, as a team's log and its opponent's do."""

from difflib import SequenceMatcher

import numpy as np
import polars as pl

from stream.accel.compiled import Array
from stream.columns.matches import AWAY, HOME, MISSING, UNPLAYED
from stream.errors import RatingsError, option
from stream.events.times import DAY
from stream.files.cells.words import AT_AWAY, AT_HOME, AT_NEUTRAL
from stream.files.fields.columns import Fields
from stream.files.fields.results.outcomes import Endings
from stream.files.fields.sides.names import Players
from stream.files.formats.grid import as_text
from stream.files.layouts.guess import Shape

_ENOUGH_TO_RENAME = 3
_FEWEST_DOUBLED = 20


def may_have_mirrors(fields: Fields, venues: Array | None) -> bool:
    """Only a team's own log says that its first side was away."""
    layout = fields.layout
    if layout.shape != Shape.TWO_SIDES:
        return False
    is_a_log = venues is not None and not layout.winner_first and bool((venues == AT_AWAY).any())
    return layout.one_sided or is_a_log or bool(layout.spec.mirrored)


def _keys(fields: Fields, times: Array | None) -> dict[str, Array]:
    """What a row and its mirror share, beside the teams."""
    keys = {"day": np.zeros(fields.count, "i8") if times is None else times // DAY}
    for field in ("match_id", "pool", *(("season",) if times is None else ())):
        if (
            field in fields and len(fields[field].texts) <= fields.count
        ):  # Or no two rows share one.
            keys[field] = fields[field].codes
    return keys


def _partners(keys: dict[str, Array], team: Array, other: Array) -> Array:
    """Each row's mirror, or −1. The second meeting of a day goes with the second."""
    frame = pl.DataFrame(keys | {"team": team, "other": other}).with_row_index("row")
    frame = frame.with_columns(nth=pl.int_range(pl.len()).over(*keys, "team", "other"))
    turned = frame.rename({"team": "other", "other": "team", "row": "partner"})
    joined = frame.join(turned, [*keys, "team", "other", "nth"], "left", maintain_order="left")
    partners = joined["partner"].cast(pl.Int64).fill_null(-1).to_numpy()
    return np.where(team == other, -1, partners)


def _likeliest_partners(keys: dict[str, Array], players: Players, endings: Endings) -> Array:
    """Two logs may list a double-header in different orders, so equal results pair first."""
    home, away, outcome = players.home, players.away, endings.outcome
    is_low = home < away
    result = {
        "outcome": np.where(is_low | (outcome == UNPLAYED), outcome, HOME + AWAY - outcome),
        "score": np.where(is_low, endings.home_score, endings.away_score),
    }
    alike = _partners(keys | result, home, away)
    taken = np.where(alike >= 0, np.arange(len(alike)), -1)
    return np.where(alike >= 0, alike, _partners(keys | {"taken": taken}, home, away))


def borrow_scores(fields: Fields, players: Players, times: Array | None) -> None:
    """Where a row has only its own team's score, the other is in its mirror."""
    if "home_score" not in fields or "away_score" in fields:
        return
    partners = pl.Series(_partners(_keys(fields, times), players.home, players.away))
    own = as_text(fields.columns["home_score"])
    if "outcome" in fields:
        own = own.set(partners < 0, None)
    fields.alias("away_score", "home_score", own.gather(partners.set(partners < 0, None)))
    fields.alias("home_score", "home_score", own)


def mirrored_rows(
    fields: Fields, players: Players, times: Array | None, endings: Endings, venues: Array | None
) -> Array:
    """The second row of each match that has two. May mend `players.away` and `venues`."""
    keys, stated = _keys(fields, times), fields.layout.spec.mirrored
    none = np.zeros(fields.count, bool)
    if stated is False or not fields.count:
        return none
    partners = _likeliest_partners(keys, players, endings)
    share = _agree(endings, np.arange(fields.count), partners).mean()
    is_placed = times is not None or "match_id" in keys
    is_a_log = stated or "match_id" in keys or (is_placed and (venues is not None or share >= 0.5))
    if not is_a_log and share < 0.95:
        how = f"Put mirrored = true or false in a {option('layout')}."
        if share >= 0.5 and fields.count >= _FEWEST_DOUBLED:
            raise RatingsError(
                f"{fields.grid.name}: {share:.0%} of the rows mirror another, but with no date or "
                f"id, they may be one match or two. {how}"
            )
        mirrors = _agree(endings, np.arange(fields.count), partners)
        fields.warn_of(mirrors, f"counted each of {{}} that mirror one another as a match\n{how}")
        return none
    if is_placed and _respell(fields, players, keys, endings, partners < 0):
        partners = _likeliest_partners(keys, players, endings)
    seconds = (partners >= 0) & (partners < np.arange(fields.count)) & ~endings.called_off
    seconds &= (endings.outcome[partners] != UNPLAYED) | (endings.outcome == UNPLAYED)
    clash = seconds & ~_agree(endings, np.arange(fields.count), partners)
    clash &= endings.outcome != UNPLAYED
    fields.refuse(
        clash,
        lambda row: f"Its result is not that of the same match at {fields.place(partners[row])}.",
        f"If each row is a match of its own, put mirrored = false in a {option('layout')}.",
    )
    if venues is not None:  # If both were away, neither was at home.
        same = (partners >= 0) & (venues == venues[partners]) & np.isin(venues, (AT_HOME, AT_AWAY))
        venues[same] = AT_NEUTRAL
    # A result replaces the fixture that the other log still has.
    seconds |= (
        (partners >= 0) & (endings.outcome == UNPLAYED) & (endings.outcome[partners] != UNPLAYED)
    )
    return seconds


def _agree(endings: Endings, rows: Array, others: Array) -> Array:
    outcome, theirs = endings.outcome[rows], endings.outcome[others]
    same: Array = (others >= 0) & (
        outcome == np.where(theirs == UNPLAYED, theirs, HOME + AWAY - theirs)
    )
    has_scores = (endings.home_score[rows] != MISSING) & (endings.home_score[others] != MISSING)
    same &= ~has_scores | (endings.home_score[rows] == endings.away_score[others])
    same &= ~has_scores | (endings.away_score[rows] == endings.home_score[others])
    return same


def _respell(
    fields: Fields, players: Players, keys: dict[str, Array], endings: Endings, unpaired: Array
) -> bool:
    """A team may have one spelling in its own rows, and another as an opponent."""
    home, away, names = players.home, players.away, list(players.teams)
    frame = pl.DataFrame(keys | {"team": home, "other": away}).with_row_index("row")
    only_opponents = frame.filter(unpaired & ~np.isin(away, home)).unique(
        [*keys, "team"], keep="none"
    )
    never_opponents = frame.filter(unpaired & ~np.isin(home, away))
    pairs = only_opponents.join(
        never_opponents.rename({"team": "own", "other": "team", "row": "partner"}), [*keys, "team"]
    )
    pairs = pairs.filter(
        _agree(endings, pairs["row"].to_numpy(), pairs["partner"].to_numpy().astype("i8"))
    )
    found = pairs.group_by("other", "own").agg(pl.len(), pl.col("row").min()).sort("row")
    renamed = {}
    for other, own, count, row in found.iter_rows():
        is_alike = SequenceMatcher(None, names[other], names[own]).ratio() > 0.5
        if other in renamed or not (is_alike or count >= _ENOUGH_TO_RENAME):
            raise RatingsError(
                f'{fields.grid.name} {fields.place(row)}: "{names[other]}" seems to be the team '
                f'that is "{names[own]}" in its own rows, so their matches would count twice. Give '
                f"it one name, in the file or under [values.teams] in a {option('layout')}."
            )
        renamed[other] = own
        away[away == other] = own
    if renamed:
        listed = ", ".join(f'"{names[a]}" as "{names[b]}"' for a, b in list(renamed.items())[:10])
        fields.reading.warn(f"{fields.grid.name}: read {listed}, as their rows mirror each other.")
    return bool(renamed)


def doubled_rows(fields: Fields, values: dict[str, Array], copies: Array) -> Array:
    """The second copies, if nearly every match is there exactly twice, either way round."""
    home, away, times = values["home"], values["away"], values.get("played_at")
    layout, rows = fields.layout, np.flatnonzero(~copies[: _FEWEST_DOUBLED * 5])
    if times is None or len(rows) < _FEWEST_DOUBLED or layout.is_arena or "match_id" in fields:
        return copies
    if layout.spec.mirrored is False:
        return copies
    twins = 0
    for row in rows[:: len(rows) // 3][:3]:  # Most files fail at once, before any grouping.
        near = np.flatnonzero(times == times[row])
        sides = home[row], away[row]
        meetings = np.isin(home[near], sides) & np.isin(away[near], sides) & ~copies[near]
        twins += int(meetings.sum() > 1)
        if not twins:
            return copies
    if twins < 2:
        return copies
    low = home < away
    outcome = values["outcome"]
    frame = pl.DataFrame(
        {
            "time": times,
            "low": np.minimum(home, away),
            "high": np.maximum(home, away),
            "outcome": np.where(low | (outcome == UNPLAYED), outcome, HOME + AWAY - outcome),
            "first": np.where(low, values["home_score"], values["away_score"]),
            "second": np.where(low, values["away_score"], values["home_score"]),
            "copy": copies,
        }
    )
    is_pair = frame.select(pl.len().over(frame.columns) == 2).to_series().to_numpy()
    if is_pair[~copies].mean() < 0.95:
        return copies
    is_first = frame.select(pl.struct(pl.all()).is_first_distinct()).to_series().to_numpy()
    doubled: Array = copies | (is_pair & ~is_first)
    return doubled
