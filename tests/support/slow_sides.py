"""The models of sides, with their defaults, as plainly as they can be written.

A match is (day, sides), and a side is (place, {player: share}). Every pair of sides is compared.
"""

import math
from collections import defaultdict
from itertools import combinations
from statistics import NormalDist

NORMAL = NormalDist()


def slow_elo_of_sides(matches):
    ratings = defaultdict(lambda: 1500)
    for _, sides in matches:
        means = [sum(ratings[p] * w for p, w in of.items()) / sum(of.values()) for _, of in sides]
        for (place, players), mean in zip(sides, means, strict=True):
            # Against itself a side scores the half that it expects.
            surprise = sum(
                (place < other) + (place == other) / 2 - 1 / (1 + 10 ** ((theirs - mean) / 400))
                for (other, _), theirs in zip(sides, means, strict=True)
            )
            for player, share in players.items():
                ratings[player] += share * 20 * surprise / (len(sides) - 1)
    return dict(ratings)


def slow_weng_lin(matches):
    """Algorithm 4 of the paper."""
    mu, v = defaultdict(lambda: 25), defaultdict(lambda: (25 / 3) ** 2)
    for _, sides in matches:
        for player in (player for _, players in sides for player in players):
            v[player] += (25 / 300) ** 2
        places = [place for place, _ in sides]
        means = [sum(mu[p] * w for p, w in players.items()) for _, players in sides]
        variances = [sum(v[p] * w**2 for p, w in players.items()) for _, players in sides]
        c = math.sqrt(sum(variance + (25 / 6) ** 2 for variance in variances))
        powers = [math.exp(mean / c) for mean in means]
        still_in = [sum(e for e, p in zip(powers, places, strict=True) if p >= q) for q in places]
        for i, (place, players) in enumerate(sides):
            omega = delta = 0
            for q in (q for q in range(len(sides)) if places[q] <= place):
                chance, tied = powers[i] / still_in[q], places.count(places[q])
                omega += ((q == i) - chance) / tied / c
                delta += chance * (1 - chance) / tied * math.sqrt(variances[i]) / c**3
            for player, share in players.items():
                mu[player] += share * v[player] * omega
                v[player] *= max(1 - share**2 * v[player] * delta, 1e-4)
    return dict(mu)


def _evidence(t, width, order):
    if not order:
        return -t, 1
    lead = order * t - width
    hazard = NORMAL.pdf(lead) / NORMAL.cdf(lead)
    return order * hazard, hazard * (hazard + lead)


def slow_skill(matches):
    """At neutral venues and without scores."""
    mu, v, played, last, ratings = (
        defaultdict(float),
        defaultdict(lambda: 0.25),
        defaultdict(float),
        {},
        {},
    )
    s, e, u, draws, exposure, skew, skew_scale = 1, 0.1, 0.3, 0.2, 2, 0, 1
    for n, (day, sides) in enumerate(matches):
        for player in (player for _, players in sides for player in players):
            v[player] += 0.001 + 0.03 * (day - last.get(player, day)) / 365.25
            last[player] = day
        count, places = len(sides), [place for place, _ in sides]
        x = [sum(w * math.log1p(played[p]) for p, w in of.items()) for _, of in sides]
        sizes = [sum(of.values()) for _, of in sides]
        m = [sum(w * mu[p] for p, w in of.items()) for _, of in sides]
        doubt = [sum(w**2 * v[p] for p, w in of.items()) for _, of in sides]
        width = draws / exposure if count == 2 else 0
        tail = max(0, min(-skew / skew_scale / 0.25, 1)) if count > 2 else 0

        g, h, surprises = [0] * count, [0] * count, [0] * count
        by_s = by_e = by_u = 0
        for i, j in combinations(range(count), 2):
            c = math.sqrt(1 + doubt[i] + doubt[j])
            t = (m[i] - m[j] + e * (x[i] - x[j]) + u * (sizes[i] - sizes[j])) / c
            order = (places[i] < places[j]) - (places[i] > places[j])
            pull, information = _evidence(t, width, order)
            mishap = tail * 2.5 * ((max(places[i], places[j]) - 1) / (count - 1)) ** 4
            trust = NORMAL.cdf(order * t) / (NORMAL.cdf(order * t) + mishap) if order else 1
            surprise = _evidence(s * t, width, order)[0]
            for side, sign in ((i, 1), (j, -1)):
                g[side] += sign * (1 + 1.6 * tail) * trust * pull / c
                h[side] += trust * information / c**2
                surprises[side] += sign * surprise / c
            by_s += surprise * t
            by_e += surprise * s * (x[i] - x[j]) / c
            by_u += surprise * s * (sizes[i] - sizes[j]) / c

        if count == 2:
            p_draw = NORMAL.cdf(width - s * t) - NORMAL.cdf(-width - s * t)
            draws, exposure = 0.9995 * draws + (order == 0), 0.9995 * exposure + p_draw / width
        else:
            cubes = [
                (surprise * math.sqrt(1 + 2 * own) / (count - 1)) ** 3
                for surprise, own in zip(surprises, doubt, strict=True)
            ]
            skew, skew_scale = 0.99 * skew + sum(cubes), 0.99 * skew_scale + sum(map(abs, cubes))
        rate = 2 * max(1 / (n + 200), 0.0005) * min(count - 1, 4) / math.comb(count, 2)
        s += max(rate, max(8 / (n + 200), 0.006) / math.comb(count, 2)) * by_s
        e, u = e + 0.3 * rate * by_e, u + 4 * rate * by_u

        for side, (_, players) in enumerate(sides):
            f = 3 / (count + 1)
            f /= max(1, f * h[side] * (sum(doubt) if count == 2 else doubt[side]))
            for p, share in players.items():
                mu[p] += share * v[p] * f * g[side]
                v[p] *= max(1 - share**2 * v[p] * f * h[side], 0.05)
                played[p] += share
                ratings[p] = mu[p] + e * math.log1p(played[p])
    return ratings
