"""`fit`, and `bradley-terry` against evalica. Each starts from names.

Fitting: the last 4,680 internationals before 2018. We tune `poisson`'s settings and then rate.
penaltyblog solves for every team's attack and defence, told which venues were neutral. The two are
different models, so their times are not compared. Each is frozen and scored on 2018. That favours
the batch fit, which revisits every result, while `poisson` starts cold and sees each once.

Bradley–Terry: a million made-up battles among 100 models, and 200 bootstrap samples of 8,931
crowd votes. The ratings must agree within half a point, and the intervals' mean width within 10%.
"""

import evalica
import numpy as np
import penaltyblog
import polars as pl
from threadpoolctl import threadpool_limits

import stream
from benchmarks.figures import DATA, Figure, median_seconds, versus
from stream.library.sources import choose, load

RESULTS, BATTLES, MODELS, SAMPLES = 4_680, 1_000_000, 100, 200
WINNERS = {"home": evalica.Winner.X, "draw": evalica.Winner.Draw, "away": evalica.Winner.Y}


def run() -> list[Figure]:
    return [*fitting(), ratings_of_battles(), intervals_of_votes()]


def fitting():
    results = pl.read_csv(DATA / "internationals/results.csv", null_values="NA")
    earlier = results.filter(pl.col("date") < "2018").tail(RESULTS)
    known = {*earlier["home_team"], *earlier["away_team"]}
    later = results.filter(
        pl.col("date").str.starts_with("2018"),
        *(pl.col(side).is_in(known) for side in ("home_team", "away_team")),
    )

    def ours():
        settings = stream.fit(earlier, model="poisson", until="2018-01-01").models
        stream.replay(earlier, model="poisson", settings=settings)
        return settings

    settings = ours()
    (our_seconds,) = median_seconds(ours)
    columns = ("home_score", "away_score", "home_team", "away_team", "neutral")
    *games, neutral = (earlier[column].to_list() for column in columns)
    peer = penaltyblog.models.PoissonGoalsModel(*games, neutral_venue=neutral)
    with threadpool_limits(1):  # Its many small BLAS calls stall when cores are shared.
        peer.fit()

    (whole,) = load(pl.concat([earlier, later]))
    whole = whole.choosing(choose("poisson", None, settings))
    unseen = whole.matches[RESULTS:]
    frozen = whole.until(unseen["played_at"][0]).rate("poisson").forecast(unseen, whole).matches
    our_chances = frozen[["p_home", "p_draw", "p_away"]].tolist()
    their_chances = [
        peer.predict(whole.teams[home], whole.teams[away], neutral_venue=neutral).home_draw_away
        for home, away, neutral in unseen[["home", "away", "neutral"]].tolist()
    ]
    our_loss, their_loss = (
        -np.log(np.choose(unseen["outcome"], np.array(chances).T)).mean()
        for chances in (our_chances, their_chances)
    )
    assert our_loss < their_loss + 0.05, (our_loss, their_loss)
    job = f"Fit poisson to {RESULTS:,} internationals"
    return [
        Figure(job, our_seconds, "s"),
        Figure("That fit, frozen, on 2018", our_loss, "log-loss", "penaltyblog", their_loss),
    ]


def ratings_of_battles():
    random = np.random.default_rng(0)
    strengths, names = (
        random.normal(0, 0.7, MODELS),
        pl.Series(map("model-{}".format, range(MODELS))),
    )
    home = random.integers(MODELS, size=BATTLES)
    away = (home + random.integers(1, MODELS, size=BATTLES)) % MODELS
    margin = strengths[home] - strengths[away] + random.logistic(size=BATTLES)
    outcome = pl.Series(["away", "draw", "home"]).gather(np.digitize(margin, [-0.3, 0.3]))
    battles = pl.DataFrame({"home": names[home], "away": names[away], "outcome": outcome})
    arguments = for_evalica(battles)

    def ours():
        return bradley_terry(battles, samples=0)

    def theirs():
        return evalica.bradley_terry(*arguments)

    assert_same_ratings(ours(), theirs().scores)
    our_seconds, their_seconds = median_seconds(ours, theirs)
    return versus(
        f"Bradley–Terry, {BATTLES:,} battles", our_seconds, "s", "evalica", their_seconds, 2
    )


def intervals_of_votes():
    votes = pl.read_csv(DATA / "arena/crowd-comparisons.csv").select(
        home="left",
        away="right",
        outcome=pl.col("winner").replace({"left": "home", "tie": "draw", "right": "away"}),
    )
    arguments = for_evalica(votes)

    def ours():
        return bradley_terry(votes, samples=SAMPLES)

    def theirs():
        options = {"n_resamples": SAMPLES, "bootstrap_method": "percentile", "random_state": 0}
        return evalica.bootstrap(evalica.bradley_terry, *arguments, **options)

    table, peer = ours(), theirs()
    assert_same_ratings(table, peer.result.scores)
    lower, upper = np.quantile(in_points(peer.distribution.to_numpy()), [0.025, 0.975], axis=0)
    assert abs((table["upper"] - table["lower"]).mean() / (upper - lower).mean() - 1) < 0.1
    our_seconds, their_seconds = median_seconds(ours, theirs)
    job = f"Bradley–Terry intervals, {len(votes):,} votes"
    return versus(job, our_seconds, "s", "evalica", their_seconds, 2)


def bradley_terry(frame, samples):
    # evalica has no penalty.
    settings = {"bradley-terry": {"samples": samples, "l2": 0, "initial": 0}}
    return stream.replay(frame, model="bradley-terry", settings=settings)


def for_evalica(frame):
    return frame["home"].to_list(), frame["away"].to_list(), [WINNERS[o] for o in frame["outcome"]]


def in_points(scores):
    points = 400 * np.log10(scores)
    return points - points.mean(axis=-1, keepdims=True)


def assert_same_ratings(table, scores):
    theirs = in_points(scores[table["team"].to_list()].to_numpy())
    assert abs(table["rating"].to_numpy() - theirs).max() < 0.5
