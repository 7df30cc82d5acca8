"""Training on a coalition's results and scoring the frozen model: one at a time, or in lanes.

`owners` has the two holders that each training match needs, as in `Groups`. `coalitions` has a
row for each coalition, with a boolean for each holder.
"""

import numpy as np

from stream.accel.compiled import Array, inline, kernel
from stream.accel.lane_records import add_to, record_at, with_zeros
from stream.accel.lanes import WIDTH
from stream.columns.participants import Lineups
from stream.models.steps import learn, nth, step
from stream.valuation.data.losses import Scratch, frozen_loss, sides_loss
from stream.valuation.data.trials import Trial


@kernel
def losses_one_by_one(
    trial: Trial, owners: Array, coalitions: Array, scratch: Scratch, lineups: Lineups | None
) -> Array:
    settings, _, _, training, training_params, scored, scored_params, shares = trial
    s, losses = settings[0], np.zeros(len(coalitions))
    for c in range(len(coalitions)):
        pools, teams, members = trial.pool.copy(), trial.teams.copy(), coalitions[c]
        for i in range(len(training)):
            if members[owners[i, 0]] & members[owners[i, 1]]:
                learn(s, pools[0], teams, training[i], nth(training_params, i), lineups)
        for i in range(len(scored)):
            match, params = scored[i], nth(scored_params, i)
            if lineups is not None and match.lineup:
                loss = sides_loss(s, pools[0], teams, match, params, lineups, scratch)
            else:
                home, away = teams[match.home], teams[match.away]
                loss = frozen_loss(s, pools[0], home, away, match, params, scratch)
            losses[c] += shares[i] * loss
    return losses


def switched_off(trial: Trial) -> Array:
    """An array whose fields name the options that are off, so that a kernel can leave them out."""
    s = trial.settings
    # Home advantage steers no branch, and each new set of names costs a compilation.
    names = [name for name in s.dtype.names or () if not s[name][0] and name != "home_advantage"]
    return np.zeros(0, [(name, "?") for name in names])


@kernel
def losses_in_lanes(
    trial: Trial, owners: Array, coalitions: Array, scratch: Scratch, off: Array
) -> Array:
    settings, cold_pool, cold_teams, training, training_params, scored, scored_params, shares = (
        trial
    )
    s, losses = with_zeros(settings[0], off), np.zeros((-(-len(coalitions) // WIDTH), WIDTH))
    for block in range(len(losses)):
        pools, teams = _in_every_lane(cold_pool), _in_every_lane(cold_teams)
        masks, in_any = _masks_of_players(coalitions[block * WIDTH : (block + 1) * WIDTH])
        for i in range(len(training)):
            a, b = owners[i, 0], owners[i, 1]
            if in_any[a] & in_any[b]:
                match = training[i]
                pool = record_at(pools, 0, cold_pool, masks, a, b)
                home = record_at(teams, match.home, cold_teams, masks, a, b)
                away = record_at(teams, match.away, cold_teams, masks, a, b)
                step(s, pool, home, away, match, nth(training_params, i), None)
        totals = losses[block]
        for i in range(len(scored)):
            match = scored[i]
            pool = record_at(pools, 0, cold_pool, masks, 0, 0)
            home = record_at(teams, match.home, cold_teams, masks, 0, 0)
            away = record_at(teams, match.away, cold_teams, masks, 0, 0)
            loss = frozen_loss(s, pool, home, away, match, nth(scored_params, i), scratch)
            add_to(totals, shares[i] * loss)
    return losses.ravel()[: len(coalitions)]


@inline
def _in_every_lane(records: Array) -> Array:
    fields = records.view(np.float64)
    states = np.empty((len(fields), WIDTH), np.float32)
    for i in range(len(fields)):
        states[i] = fields[i]
    return states


@inline
def _masks_of_players(coalitions: Array) -> tuple[Array, Array]:
    """For each player, −1 in the lanes of its coalitions, and whether it has any."""
    players = coalitions.shape[1]
    masks, in_any = np.zeros((players, WIDTH), np.int32), np.zeros(players, np.bool_)
    for lane in range(len(coalitions)):
        for player in range(players):
            masks[player, lane] = -np.int32(coalitions[lane, player])
            in_any[player] |= coalitions[lane, player]
    return masks, in_any
