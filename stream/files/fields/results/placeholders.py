"""Scores of 0-0 that stand for a match still to come."""

import time

import numpy as np

from stream.accel.compiled import Array
from stream.columns.matches import DRAW, MISSING, UNPLAYED
from stream.events.times import DAY, EARLIEST, LATEST
from stream.files.cells.values import is_blank
from stream.files.fields.columns import Fields
from stream.files.fields.results.outcomes import Endings

_GOALLESS_RUN = 8


def without_placeholders(fields: Fields, endings: Endings, times: Array | None) -> Endings:
    home, away, outcome = endings[:3]
    if (unplayed := _goalless_and_no_other_draw(fields, endings)) is not None:
        fields.warn_of(unplayed, "took {} of 0-0 as unplayed, since no other match was drawn")
    elif times is not None and any(home[at] == away[at] == 0 for at in (0, -1)[: fields.count]):
        unplayed = _goalless_at_the_end(endings, times)
        fields.warn_of(unplayed, "took {} of 0-0 after the last other result as unplayed")
    else:
        return endings
    home, away = np.where(unplayed, MISSING, home), np.where(unplayed, MISSING, away)
    return endings._replace(
        home_score=home, away_score=away, outcome=np.where(unplayed, UNPLAYED, outcome)
    )


def _goalless_and_no_other_draw(fields: Fields, endings: Endings) -> Array | None:
    """Unless a column vouches for them, or the scores are all 1-0, 0-1 and 0-0, as outcomes."""
    home, away, outcome = endings[:3]
    if {"status", "finished"} & fields.columns.keys() or any(
        ((outcome[rows] == DRAW) & (home[rows] != 0)).any() for rows in (slice(1000), slice(None))
    ):
        return None
    goalless: Array = (home == 0) & (away == 0) & (endings.shootout == MISSING)
    if "outcome" in fields:
        goalless &= fields["outcome"].parsed(lambda t: is_blank(t) or t[0] == "0", "?")
    is_usual = np.count_nonzero(goalless & ~endings.called_off) >= _GOALLESS_RUN
    return goalless if is_usual and max(home.max(), away.max()) != 1 else None


def _goalless_at_the_end(endings: Endings, times: Array) -> Array:
    home, away, outcome = endings[:3]
    goalless = (home == 0) & (away == 0) & (times <= LATEST)
    last = times[(outcome != UNPLAYED) & ~goalless & (times <= LATEST)].max(initial=EARLIEST)
    later: Array = goalless & (times > last)
    tomorrow = time.time() * 1e6 + DAY
    if last == EARLIEST or later.sum() < _GOALLESS_RUN:
        later &= (times > tomorrow) & (later.sum() > 1)
    return later
