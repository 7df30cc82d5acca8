"""Rating sides of players, beside openskill and trueskill, in processor time with warm code.

- Speed: from names in memory to a sorted table, over made-up games between 2,000 players. We get a
  frame with a column for each player, and the peers get lists, made beforehand. They are timed on
  fewer games, on which `weng-lin` must give openskill's ratings. "Once read" leaves out reading
  and checking the frame.
- A large field: the time to forecast and rate one race, at two sizes.
- Formula 1: drivers rated from 2000 with the defaults, and scored from 2014 to 2025.
"""

import statistics
import time

import numpy as np
import polars as pl
import trueskill
from openskill.models import PlackettLuce

import stream
from benchmarks.figures import DATA, Figure, versus
from stream.events.times import parse_times
from tests.support.lineups import games, history_of

PLAYERS, GAMES = 2_000, 500_000
PEER_GAMES = {"openskill": 10_000, "trueskill": 1_000}
SHAPES = {"five v five": (2, 5), "eight-way": (8, 1)}


def made_up(count: int, sides: int, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The players of each side of each game, and each side's place."""
    random = np.random.default_rng(1)
    steps = random.integers(1, PLAYERS // (sides * size), (count, sides * size))
    who = (random.integers(PLAYERS, size=(count, 1)) + steps.cumsum(axis=1)) % PLAYERS
    who = who.reshape(count, sides, size)
    levels = random.normal(random.normal(0, 0.5, PLAYERS)[who].sum(axis=2), 0.7)
    return who, 1 + (-levels).argsort(axis=1).argsort(axis=1)


def as_frame(who: np.ndarray, places: np.ndarray) -> pl.DataFrame:
    names, (_, sides, size) = pl.Series([f"player {n}" for n in range(PLAYERS)]), who.shape
    if sides > 2:
        columns = {f"Player {n + 1}": names.gather(who[:, n, 0]) for n in range(sides)}
        return pl.DataFrame(columns | {f"Place {n + 1}": places[:, n] for n in range(sides)})
    columns = {
        f"Team {side + 1} Player {n + 1}": names.gather(who[:, side, n])
        for side in range(2)
        for n in range(size)
    }
    return pl.DataFrame(columns | {f"Score {n + 1}": 2 - places[:, n] for n in range(2)})


def as_lists(who: np.ndarray, places: np.ndarray) -> list:
    names = np.array([f"player {n}" for n in range(PLAYERS)], object)
    return list(zip(names[who].tolist(), places.tolist(), strict=True))


def by_peer(peer: str, listed: list) -> dict[str, float]:
    if peer == "openskill":
        model = PlackettLuce()
        new, rate = model.rating, model.rate
    else:
        model = trueskill.TrueSkill(draw_probability=0)
        new, rate = model.create_rating, model.rate
    ratings = {}
    for sides, places in listed:
        before = [[ratings.get(name) or new() for name in side] for side in sides]
        for side, after in zip(sides, rate(before, ranks=places), strict=True):
            ratings.update(zip(side, after, strict=True))
    return dict(sorted(((name, r.mu) for name, r in ratings.items()), key=lambda row: -row[1]))


def by_us(model: str, results) -> dict[str, float]:
    return dict(stream.replay(results, model=model, warn=lambda _: None)["team", "rating"].rows())


def processor_seconds(job, *arguments) -> float:
    taken = []
    for _ in range(3):
        start = time.process_time()
        job(*arguments)
        taken.append(time.process_time() - start)
    return statistics.median(taken)


def speed(shape: str, model: str, peer: str, goal: int) -> list[Figure]:
    who, places = made_up(GAMES, *SHAPES[shape])
    frame, count = as_frame(who, places), PEER_GAMES[peer]
    listed, ours = as_lists(who[:count], places[:count]), by_us(model, frame[:count])
    if model == "weng-lin":
        theirs = by_peer(peer, listed)
        assert max(abs(ours[name] - rating) for name, rating in theirs.items()) < 1e-9
    our_rate = GAMES / processor_seconds(by_us, model, frame)
    their_rate = count / processor_seconds(by_peer, peer, listed)
    (history,) = stream.load(frame, warn=lambda _: None)
    loaded_rate = GAMES / processor_seconds(by_us, model, history)
    job = f"{model}, {shape}"
    return [
        versus(f"{job}, from names", our_rate, "games/s", peer, their_rate, goal, rate=True),
        Figure(
            f"{job}, once read", loaded_rate, "games/s", peer, their_rate, higher_is_better=True
        ),
    ]


def large_field(size: int) -> Figure:
    history = history_of(games(1, (1,) * size, players=size))
    seconds = processor_seconds(history.outputs, "skill")
    return Figure(f"skill, one race of {size:,}, with its forecast", 1000 * seconds, "ms")


def formula_1() -> list[Figure]:
    (history,) = stream.load(DATA / "formula-1/results.csv", warn=lambda _: None)
    first = history.index_at(parse_times(["2000-01-01"])[0])
    history = history.take(np.arange(first, len(history.matches)))
    models = ["skill", "elo", "weng-lin"]
    scores = stream.backtest(history, start="2014-01-01", until="2026-01-01", model=models)
    return [
        Figure(f"Formula 1, {score['model']}", 1000 * score[measure], f"thousandths of {measure}")
        for score in scores.to_dicts()
        for measure in ("pair_log_loss", "winner_log_loss")
        if score["model"] != "blend"
    ]


def run() -> list[Figure]:
    rivals = (("weng-lin", "openskill", 30), ("skill", "trueskill", 100))
    figures = [f for rival in rivals for shape in SHAPES for f in speed(shape, *rival)]
    figures += [large_field(size) for size in (1_000, 10_000)]
    return figures + (formula_1() if DATA.is_dir() else [])
