"""The other models of pairs, with their defaults, as plainly as they can be written.

A match is (home, away, x, y, neutral, day).
"""

import math
from collections import defaultdict
from types import SimpleNamespace

from scipy.optimize import brentq
from scipy.special import expit


def clip(value, limit):
    return max(-limit, min(limit, value))


def slow_attack_defence(matches):
    attack, defence, level, edge = defaultdict(float), defaultdict(float), None, 0.0
    for n, (home, away, x, y, neutral, _) in enumerate(matches):
        level = math.log((x + y + 1) / 2) if level is None else level
        h = 0 if neutral else edge
        m1 = math.exp(level + h + attack[home] - defence[away])
        m2 = math.exp(level - h + attack[away] - defence[home])
        e1, e2 = clip(2 * (x - m1) / (m1 + m2), 3), clip(2 * (y - m2) / (m1 + m2), 3)
        for team, scored, conceded in ((home, e1, e2), (away, e2, e1)):
            lean = 0.04 * 0.1 * (attack[team] - defence[team])
            attack[team] += 0.04 * scored - lean
            defence[team] += -0.04 * conceded + lean
        rate = max(1 / (n + 5), 0.002)
        edge += 0 if neutral else rate * clip((x - y - m1 + m2) / (m1 + m2), 3)
        level += rate * clip((x + y) / (m1 + m2) - 1, 3)
    return {team: (attack[team] + defence[team]) / 2 for team in attack}


def slow_ordinal(matches):
    ratings, edge, width, nudge = defaultdict(float), 0.0, 0.5, 1e-6

    def likelihood(z, w, margin):
        home, away = expit(z - w), expit(-z - w)
        return math.log(home if margin > 0 else away if margin < 0 else 1 - home - away)

    for n, (home, away, x, y, neutral, _) in enumerate(matches):
        z = ratings[home] - ratings[away] + (0 if neutral else edge)
        by_z, by_width = (
            (likelihood(z + a, width + b, x - y) - likelihood(z - a, width - b, x - y)) / nudge / 2
            for a, b in ((nudge, 0), (0, nudge))
        )
        ratings[home] += 0.1 * by_z
        ratings[away] -= 0.1 * by_z
        rate = max(2 / (n + 20), 0.003)
        edge += 0 if neutral else rate * by_z
        width *= math.exp(rate * by_width * max(width, min(30 * width, 0.5)))
    return dict(ratings)


def slow_kalman(matches):
    """From goals alone, for teams that all start in the pool's first 100 days."""
    teams, level, edge, noise, drift = {}, None, 0.0, 1.0, 1.0
    for n, (home, away, x, y, neutral, day) in enumerate(matches):
        for name in (home, away):
            if team := teams.get(name):
                years = (day - team.day) / 365.25
                kept = math.exp(-0.3 * years)
                team.v += drift * (0.01 * years + 0.00015)
                team.pace, team.pace_v = team.pace * kept, team.pace_v * kept**2 + 0.0014 * years
            else:
                teams[name] = SimpleNamespace(s=0, v=0.1, pace=0, pace_v=0.01, venue=0, momentum=0)
            teams[name].day = day
        a, b, at_home = teams[home], teams[away], not neutral

        level = math.log((x + y + 1) / 2) if level is None else level
        unit = math.sqrt(2.7 * noise / (2 * math.exp(level)))
        gap = unit * (at_home * (edge + a.venue) + a.s - b.s)
        m1, m2 = (math.exp(level + unit * (a.pace + b.pace) + sign * gap) for sign in (1, -1))
        total = m1 + m2
        information = unit**2 * total / noise
        damping = 1 + information * (a.v + b.v)
        pace_damping = 1 + information * (a.pace_v + b.pace_v)
        spread = total * noise * damping
        margin_error = clip(x - y - (m1 - m2), 5 * math.sqrt(spread))
        total_error = clip(x + y - total, 5 * math.sqrt(spread))
        push = unit / noise * margin_error / damping

        drift *= 1 + 0.02 * clip(push * (a.momentum - b.momentum), 1)
        a.venue += 0.001 * at_home * push
        for team, sign in ((a, 1), (b, -1)):
            team.s += sign * team.v * push
            team.v *= 1 - team.v * information / damping
            team.pace += team.pace_v * unit / noise * total_error / pace_damping
            team.pace_v *= 1 - team.pace_v * information / pace_damping
            team.momentum = team.momentum / (1 + 2.7 * team.v) + sign * team.v * push
        level += max(1 / (n + 5), 0.0015) * clip((x + y) / total - 1, 3)
        edge += max(1 / (n + 20), 0.0015) * at_home * clip(margin_error / (total * unit), 3)
        noise *= 1 + max(1 / (n + 20), 0.002) * (margin_error**2 / spread - 1)
    return {name: team.s for name, team in teams.items()}


def slow_glicko2(matches, period_days=0):
    """Glickman's steps, a whole period at a time."""
    scale, periods = 173.7178, defaultdict(list)
    for n, (home, away, x, y, _, day) in enumerate(matches):
        score = 1 if x > y else 0.5 if x == y else 0
        periods[day // period_days if period_days else n] += [
            (home, away, score),
            (away, home, 1 - score),
        ]
    players, last = defaultdict(lambda: (0.0, 350 / scale, 0.06)), {}
    for period, games in periods.items():
        playing = {name for name, _, _ in games}
        for name in playing & last.keys() if period_days else ():
            mu, phi, sigma = players[name]
            idle = math.sqrt(phi**2 + (period - last[name] - 1) * sigma**2)
            players[name] = mu, max(phi, min(idle, 350 / scale)), sigma
        players |= {
            name: _after_period(
                *players[name], [(*players[other][:2], s) for own, other, s in games if own == name]
            )
            for name in playing
        }
        last |= dict.fromkeys(playing, period)
    return {name: 1500 + scale * mu for name, (mu, _, _) in players.items()}


def _after_period(mu, phi, sigma, games):
    information = surprise = 0
    for other_mu, other_phi, score in games:
        g = 1 / math.sqrt(1 + 3 * other_phi**2 / math.pi**2)
        expected = expit(g * (mu - other_mu))
        information += g**2 * expected * (1 - expected)
        surprise += g * (score - expected)
    v, a = 1 / information, math.log(sigma**2)

    def f(x):
        spread = phi**2 + v + math.exp(x)
        return math.exp(x) * ((v * surprise) ** 2 - spread) / (2 * spread**2) - (x - a) / 0.5**2

    sigma = math.exp(brentq(f, a - 5, a + 5, xtol=1e-12) / 2)
    variance = 1 / (1 / (phi**2 + sigma**2) + information)
    return mu + variance * surprise, math.sqrt(variance), sigma
