"""Named sets of settings, each as the `models` of a settings event."""

from typing import Any

# Competitions as the common data sets spell them.
_WORLD_CUP = ("FIFA World Cup", "World Cup")
_CONTINENTAL_FINALS = (
    "UEFA Euro",
    "European Championship",
    "Copa América",
    "Copa America",
    "African Cup of Nations",
    "Africa Cup of Nations",
    "AFC Asian Cup",
    "Asian Cup",
    "Gold Cup",
    "CONCACAF Gold Cup",
    "CONCACAF Championship",
    "Oceania Nations Cup",
    "OFC Nations Cup",
)
_FINALS = (*_WORLD_CUP, *_CONTINENTAL_FINALS)
_QUALIFIERS = tuple(f"{finals} qualif*" for finals in _FINALS)
_CONFEDERATIONS_CUP = "*Confederations Cup"
_NATIONS_LEAGUES = "*Nations League*"
_FRIENDLIES = ("*Friendl*", "FIFA Series")

# With k at 1, a competition's importance is the published constant itself.
_WORLD_FOOTBALL = {
    "k": 1,
    "home_advantage": 100,
    "margin_step": "world-football",
    "importance": {
        **dict.fromkeys(_WORLD_CUP, 60),
        **dict.fromkeys((*_CONTINENTAL_FINALS, _CONFEDERATIONS_CUP), 50),
        **dict.fromkeys((*_QUALIFIERS, _NATIONS_LEAGUES), 40),
        "*": 30,
        **dict.fromkeys(_FRIENDLIES, 20),
    },
}

_FIFA = {
    "k": 1,
    "scale": 600,
    "shootout_win": 0.75,
    "importance": {
        **dict.fromkeys(_WORLD_CUP, 50),
        _CONFEDERATIONS_CUP: 40,
        **dict.fromkeys(_CONTINENTAL_FINALS, 35),
        **dict.fromkeys(_QUALIFIERS, 25),
        _NATIONS_LEAGUES: 15,
        "*": 10,
    },
    "knockout_importance": {
        **dict.fromkeys(_WORLD_CUP, 60),
        **dict.fromkeys(_CONTINENTAL_FINALS, 40),
        _NATIONS_LEAGUES: 25,
    },
    "no_knockout_loss": _FINALS,
}

_FIXED_FOOTBALL = {"adaptive": False, "home_advantage": 0.15, "match_drift": 0, "drift_rate": 0}

# Tuned on five European leagues, to June 2015.
_FOOTBALL_LEAGUE = {
    **_FIXED_FOOTBALL,
    "home_rate": 0.002,
    "venue_rate": 0.0007,
    "founder_variance": 0.04,
    "newcomer_strength": -0.155,
    "newcomer_follows": 0,
    "newcomer_variance": 0.01,
    "absence_days": 300,
    "drift": 0.0075,
    "drift_with_shots": 0.0042,
    "pace_variance": 0.003,
    "goals_weight": 0.9,
    "caution": 0,
    "rho": -0.1,
}

# Tuned on men's internationals, to the end of 2017.
_INTERNATIONAL = {
    **_FIXED_FOOTBALL,
    "scoring_rate": 0.0012,
    "home_rate": 0.0005,
    "venue_rate": 0.004,
    "founder_variance": 0.35,
    "newcomer_strength": 0.05,
    "newcomer_follows": 0.8,
    "newcomer_variance": 0.32,
    "drift": 0.008,
    "pace_variance": 0.015,
    "pace_drift": 0,
    "pace_reversion": 0,
    "experience": 0.045,
    "confidence": 1.5,
    "caution": 38,
    "uncertain_pace": 1.5,
    "competition_pace": dict.fromkeys(_FRIENDLIES, -0.19),
    "rho": -0.08,
}

_LASEK_GOALS = {"adaptive": False, "scoring": 0.02, "home_advantage": 0.3}

PRESETS: dict[str, dict[str, dict[str, Any]]] = {
    "world-football": {"elo": _WORLD_FOOTBALL},
    "fifa": {"elo": _FIFA},
    "nfl": {
        "elo": {
            "home_advantage": 65,
            "margin_step": "nfl",
            "season_pull": 1 / 3,
            "season_mean": 1505,
        }
    },
    "arena": {"bradley-terry": {}, "elo": {"k": 4, "initial": 1000, "all_neutral": True}},
    "chess": {"elo": {"newcomer_matches": 30, "elite_rating": 2400, "gap_limit": 400}},
    "football-league": {"kalman": _FOOTBALL_LEAGUE},
    "international": {"kalman": _INTERNATIONAL},
    "lasek-2021": {
        "poisson": {**_LASEK_GOALS, "rate": 0.01, "l2": 0.0001},
        "attack-defence": {**_LASEK_GOALS, "rate": 0.02, "balance": 0.0005},
        "ordinal": {
            "adaptive": False,
            "home_advantage": 0.4,
            "draw_width": 0.6,
            "rate": 0.08,
            "l2": 0.0002,
        },
    },
}
