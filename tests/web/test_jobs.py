import time

import msgspec
import pytest

import stream
from stream import open_log
from stream.demo import POOL, made_up_league
from stream.web import limits
from stream.web.jobs import Jobs
from stream.web.live_demo import opening, sequel
from stream.web.problems import Refusal
from tests.support.events import Run
from tests.support.processes import wait_until
from tests.support.servers import serving

LEAGUE = made_up_league()


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    with open_log(tmp_path_factory.mktemp("jobs") / "ratings.db") as log:
        yield log


@pytest.fixture(scope="module")
def api(log):
    with serving(log) as api:
        api.send_events(*msgspec.to_builtins(opening(LEAGUE)))
        yield api


def start(api, kind, **request):
    reply = api.post(f"/api/jobs/{kind}", json=request)
    assert reply.status_code == 202, reply.text
    return reply.json()


def plain(answer):
    return msgspec.json.decode(msgspec.json.encode(answer))


def test_a_simulation_gives_what_the_library_gives_and_is_not_run_twice(api, log):
    job = api.finished(start(api, "simulation", runs=500, seed=3))
    assert (job["state"], job["progress"], job["pool"]) == ("done", 1, POOL)
    assert job["result"] == plain(stream.simulate(log, runs=500, seed=3))
    assert start(api, "simulation", runs=500, seed=3)["id"] == job["id"]
    assert job["id"] in [listed["id"] for listed in api.read("jobs", state="done")]


def test_a_valuation_finds_the_source_that_swaps_scores(api):
    values = api.finished(start(api, "valuation", by="source"))["result"]["values"]
    assert min(values, key=lambda row: row["value"])["player"] == "fan-forum"


def test_a_game_can_be_valued(api):
    job = api.finished(start(api, "valuation", game={"airport": {"a": 2, "b": 4}}))
    assert [abs(row["value"]) for row in job["result"]["values"]] == [1, 3]


def test_a_job_that_cannot_be_done_says_why(api):
    job = api.finished(start(api, "simulation", knockout=["Alder Vale", "Nobody"]))
    assert job["state"] == "failed" and "Nobody" in job["error"]


@pytest.mark.parametrize(
    ("kind", "request_body"),
    [
        ("simulation", {"runs": limits.MAX_RUNS + 1}),
        ("simulation", {"tournament": "tournament.toml"}),
        ("simulation", {"rnus": 5}),
        ("valuation", {}),
        ("valuation", {"by": "team", "time_limit_s": 3000}),
    ],
)
def test_a_job_that_is_invalid_or_too_large_is_refused_at_once(api, kind, request_body):
    assert api.post(f"/api/jobs/{kind}", json=request_body).status_code == 422


def test_the_explanation_and_the_backtest_are_the_librarys(api, log):
    assert api.read("explain", team="Gannet Bay") == plain(stream.explain(log, "Gannet Bay"))
    scores = api.read("backtest", **{"from": LEAGUE.played[-6].played_at})["scores"]
    assert [score["matches"] for score in scores] == [6] * 5


def test_the_demo_mends_every_result_that_it_gets_wrong():
    live = [event for events in sequel(LEAGUE) for event in events]
    assert sum(result.revision for result in live) > 3
    assert Run(plain(live)).ratings(pool=POOL) == Run(plain(LEAGUE.to_come)).ratings(pool=POOL)


def endless(request, history, progress):
    while True:
        progress(0.5)
        time.sleep(0.01)


def echo(request, history, progress):
    return request


def test_jobs_queue_up_to_a_limit_and_can_be_cancelled_or_time_out(monkeypatch):
    monkeypatch.setattr(limits, "MAX_WAITING_JOBS", 2)
    jobs = Jobs()
    try:
        first, second = (
            jobs.submit("valuation", n, None, run) for n, run in [(1, endless), (2, echo)]
        )
        with pytest.raises(Refusal, match="jobs are waiting"):
            jobs.submit("valuation", 3, None, echo)
        wait_until(lambda: first.progress == 0.5)
        assert (second.state, jobs.cancel(first.id).state) == ("waiting", "cancelled")
        wait_until(lambda: second.state == "done")
        monkeypatch.setattr(limits, "JOB_TIMEOUT_S", 0.1)
        late = jobs.submit("valuation", 4, None, endless)
        wait_until(lambda: late.state == "failed")
        assert "limit" in late.error
    finally:
        jobs.close()
