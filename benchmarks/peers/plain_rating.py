"""Default Elo and Poisson on dicts, for the Python peers. Poisson gives the top-level chances."""

from math import exp, log, sqrt

NATURAL = log(10) / 400
NEW_TEAM = (1500.0, 0.0)
NEW_POOL = (0, 1.0, 0.0, log(0.5), 0.25, 0.0)


def three_way(m1, m2):
    t1 = t2 = below1 = below2 = draw = 1.0
    win = loss = 0.0
    larger = max(m1, m2)
    for k in range(1, int(larger + 7 * sqrt(larger)) + 9):
        t1, t2 = t1 * m1 / k, t2 * m2 / k
        win, loss, draw = win + t1 * below2, loss + t2 * below1, draw + t1 * t2
        below1, below2 = below1 + t1, below2 + t2
    total = win + draw + loss
    return win / total, draw / total, loss / total


def rate(result, offset, pool, home, away):
    """The new pool, home and away states, then the two events."""
    n, slope, edge, log_width, level, lift = pool
    x, y = result["home_score"], result["away_score"]
    outcome = 0 if x > y else 1 if x == y else 2

    gap = (home[0] - away[0]) * NATURAL
    expected, width = 1 / (1 + exp(-gap)), exp(log_width)
    ph, pa = 1 / (1 + exp(width - slope * gap - edge)), 1 / (1 + exp(width + slope * gap + edge))
    pd = 1 - ph - pa
    move = 20 * (1 - outcome / 2 - expected)
    by_z = (1 - ph, pa - ph, pa - 1)[outcome]
    by_width = (ph - 1, (ph * (1 - ph) + pa * (1 - pa)) / pd, pa - 1)[outcome]

    lead = home[1] - away[1] + lift
    goals = exp(level + lead), exp(level - lead)
    win, draw, loss = three_way(*goals)
    level = level if n else log((x + y + 1) / 2)
    m1, m2 = goals if n else (exp(level + lead), exp(level - lead))
    error = max(-3, min(3, (x - y - m1 + m2) / (m1 + m2)))

    fast, slow = max(2 / (n + 20), 0.003), max(1 / (n + 5), 0.002)
    new_pool = (
        n + 1,
        max(slope + fast * by_z * gap, 0.01),
        edge + fast * by_z,
        log_width + fast * by_width * max(width, min(30 * width, 0.5)),
        level + slow * max(-3, min(3, (x + y) / (m1 + m2) - 1)),
        lift + slow * error,
    )
    new_home = home[0] + move, home[1] + 0.04 * error
    new_away = away[0] - move, away[1] - 0.04 * error

    name, match_id, host, guest = result["pool"], result["match_id"], result["home"], result["away"]
    changed = {
        "type": "rating-changed",
        "pool": name,
        "offset": offset,
        "cause": "result",
        "match_id": match_id,
        "changes": [
            {"team": host, "model": "poisson", "before": home[1], "after": new_home[1]},
            {"team": guest, "model": "poisson", "before": away[1], "after": new_away[1]},
            {"team": host, "model": "elo", "before": home[0], "after": new_home[0]},
            {"team": guest, "model": "elo", "before": away[0], "after": new_away[0]},
        ],
    }
    forecast = {
        "type": "forecast",
        "pool": name,
        "offset": offset,
        "stage": "played",
        "match_id": match_id,
        "home": host,
        "away": guest,
        "p_home": win,
        "p_draw": draw,
        "p_away": loss,
        "model": "poisson",
        "models": {
            "poisson": {
                "home_goals": goals[0],
                "away_goals": goals[1],
                "p_home": win,
                "p_draw": draw,
                "p_away": loss,
            },
            "elo": {
                "expected": expected,
                "expected_after": 1 / (1 + exp(-gap - 2 * move * NATURAL)),
                "p_home": ph,
                "p_draw": pd,
                "p_away": pa,
            },
        },
    }
    return new_pool, new_home, new_away, changed, forecast
