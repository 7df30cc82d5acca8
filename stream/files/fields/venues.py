"""Which side was at home, if either."""

import re

import numpy as np

from stream.accel.compiled import Array
from stream.columns.matches import AWAY, HOME, MISSING, SHOT_COUNTS
from stream.errors import option
from stream.files.cells.values import UNREADABLE, flag_in, is_blank
from stream.files.cells.words import AT_AWAY, AT_HOME, AT_NEUTRAL, plain, venue_in
from stream.files.fields.columns import Fields
from stream.files.fields.sides.names import Players
from stream.files.layouts.column_names import CHESS, HOME_AND_AWAY
from stream.files.layouts.guess import Shape

_WINS_IN_A_ROW = 15


def venues_of(fields: Fields, players: Players) -> Array | None:
    """Where the first side played, or MISSING."""
    if "venue" not in fields:
        return None
    cells, used = fields["venue"], [t for t in fields["venue"].used() if not is_blank(t)]
    venues = cells.parsed(venue_in, "i1")
    if fields.layout.sides in HOME_AND_AWAY:
        # "Away" is then from the point of view of the club that keeps the list.
        return np.where(venues == AT_NEUTRAL, AT_NEUTRAL, AT_HOME)
    if "-1" in used and set(used) <= {"1", "0", "-1"}:
        signs = {"1": AT_HOME, "0": AT_NEUTRAL, "-1": AT_AWAY}
        return cells.parsed(lambda text: signs.get(text, MISSING), "i1")
    are_flags = all(flag_in(text) != UNREADABLE for text in used)
    if are_flags and re.search("home(?!.*away)|host", plain(fields.title("venue"))):
        flags = cells.parsed(lambda text: MISSING if is_blank(text) else flag_in(text), "i1")
        return np.select([flags == 1, flags == 0], [AT_HOME, AT_AWAY], MISSING)
    if any(venue_in(text) == UNREADABLE for text in used):
        host = cells.spread([players.teams.get(name, -1) for name in fields.names("venue")], "i4")
        return np.select(
            [host == players.home, host == players.away], [AT_HOME, AT_AWAY], venues.clip(MISSING)
        )
    if "@" in used or set(map(str.lower, used)) <= {"at", "n"}:  # Home games have no mark.
        return np.where(venues == MISSING, AT_HOME, venues)
    return venues


def oriented(
    fields: Fields, players: Players, venues: Array | None, values: dict[str, Array]
) -> Array:
    """Puts the home side first in `values`, and sets `neutral`. Returns the rows that it turned.

    Where the file's order would show the winner, or whose list it is, sides go in order of name:
    no model may learn that the first one wins, and a match must have one id in every file.
    """
    layout = fields.layout
    are_players = players.entrants is not None or "player" in plain(fields.title("home"))
    has_no_home = layout.sides.neutral or (
        are_players and layout.sides not in (*HOME_AND_AWAY, *CHESS)
    )
    by_name = layout.winner_first or layout.one_sided or layout.shape == Shape.ROW_FOR_EACH
    if not has_no_home and venues is None:
        has_no_home = _lists_winners_first(fields, values["outcome"])
    neutral = np.array(has_no_home)
    if venues is not None:
        neutral = np.where(venues == MISSING, neutral, venues == AT_NEUTRAL)
    if "neutral" in fields:
        flags = fields["neutral"].parsed(flag_in, "i1")
        fields.refuse_cells(flags == UNREADABLE, "neutral", "true or false.")
        neutral = (flags == 1) | (neutral & (by_name or venues is not None))
    values["neutral"] = neutral
    swapped = np.zeros(fields.count, bool) if venues is None else venues == AT_AWAY
    if by_name:
        swapped = np.where(neutral, values["home"] > values["away"], swapped)
    if players.entrants is not None and layout.shape != Shape.TWO_SIDES:
        races = players.entrants.filter(side=2)["match"].to_numpy()
        swapped[races], values["neutral"] = False, np.broadcast_to(neutral, fields.count).copy()
        values["neutral"][races] = True
    if swapped.any():
        _turn(values, swapped)
    return swapped


def _lists_winners_first(fields: Fields, outcomes: Array) -> bool:
    """Then Team 1 is not the host, and its wins are no home advantage."""
    layout = fields.layout
    if layout.sides in (*HOME_AND_AWAY, *CHESS) or "home" in layout.mapped or "neutral" in fields:
        return False
    if (outcomes == AWAY).any() or np.count_nonzero(outcomes == HOME) < _WINS_IN_A_ROW:
        return False
    fields.reading.warn(
        f'{fields.grid.name}: "{fields.title("home")}" never loses, so it was taken for the winner '
        "and not the host. If it is the host, pass "
        f"{option('columns', {'home': fields.choice('home')})}."
    )
    return True


def _turn(values: dict[str, Array], swapped: Array) -> None:
    for one in ("home", "home_score", *SHOT_COUNTS[::2]):
        other = one.replace("home", "away")
        if one in values or other in values:
            first, second = (values.get(name, np.array(MISSING)) for name in (one, other))
            values[one] = np.where(swapped, second, first)
            values[other] = np.where(swapped, first, second)
    for name in ("outcome", "shootout"):
        side = values[name]
        values[name] = np.where(
            swapped & ((side == HOME) | (side == AWAY)), HOME + AWAY - side, side
        )
