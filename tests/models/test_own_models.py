"""Variants, trials and users' own models."""

import importlib.util
import os
import sys
from dataclasses import replace

import pytest
from pytest import approx

import stream
from stream.ledger.reconcile import unrated_pools
from stream.models import registry
from stream.models.registry import MissingModelError
from stream.models.settings import ModelSelection, as_layer, check_settings, default_settings
from stream.workers.follower import writer_for
from tests.support.events import Run, encoded, result, settings
from tests.support.histories import rated, season
from tests.support.logs import read_outputs, settle
from tests.support.processes import ROOT, Worker

EXAMPLE = ROOT / "examples/own_model/davidson.py"
RESULTS = [result(f"m{n}", *"ABCA"[n % 3 :][:2], n % 4, 1, day=n + 1) for n in range(12)]
WITH_OWN = {"elo": {}, "davidson": {"model": "davidson"}}


def model_in(path):
    spec = importlib.util.spec_from_file_location("davidson", path)
    module = importlib.util.module_from_spec(spec)
    exec(compile(path.read_text(), path, "exec"), vars(module))
    return module.MODEL


@pytest.fixture(scope="module")
def example():
    return model_in(EXAMPLE)


@pytest.fixture(autouse=True)
def nothing_registered(monkeypatch):
    monkeypatch.setattr(registry, "_registered", {})


@pytest.fixture
def installed(tmp_path):
    """A folder that is to Python as if the example's package had been installed in it."""
    about = tmp_path / "site/davidson-1.0.dist-info"
    about.mkdir(parents=True)
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: davidson\nVersion: 1.0\n")
    (about / "entry_points.txt").write_text("[rating_stream.models]\ndavidson = davidson:MODEL\n")
    (about.parent / "davidson.py").write_text(EXAMPLE.read_text())
    return about.parent


def assert_changes_chain(run):
    last = {}
    for change in (change for event in run.published["changes"] for change in event["changes"]):
        key = change["team"], change["model"]
        assert last.get(key, change["before"]) == change["before"]
        last[key] = change["after"]
    for (_, team), row in run.table.items():
        assert all(last[team, model] == rating for model, rating in row["ratings"].items())


def test_a_variant_is_its_model_under_another_name():
    run = Run([settings({"elo": {}, "fast": {"model": "elo", "k": 40}})], RESULTS)
    assert run.ratings("fast") == Run([settings({"elo": {"k": 40}})], RESULTS).ratings()
    assert run.ratings("fast") != run.ratings("elo")
    choice = ModelSelection(("fast=elo",), layers=({"fast": {"k": 40}},))
    assert as_layer(choice.over(default_settings())) == {"fast": {"model": "elo", "k": 40}}


def test_changes_chain_when_a_name_passes_to_another_model():
    run = Run([settings({"elo": {}, "other": {"model": "elo", "k": 40}})], RESULTS)
    run.send(settings({"elo": {}, "other": {"model": "poisson"}}, revision=1))
    assert_changes_chain(run)
    assert run.ratings("other") == Run(RESULTS).ratings("poisson")


def test_a_model_on_trial_is_rated_and_scored_but_has_no_say():
    alone = Run([settings({"elo": {}})], RESULTS)
    run = Run([settings({"kalman": {"trial": True}, "elo": {}})], RESULTS)
    for theirs, ours in zip(alone.published["forecasts"], run.published["forecasts"], strict=True):
        assert (ours["model"], ours["p_home"]) == ("elo", theirs["p_home"])
        assert list(ours["models"]) == ["elo", "kalman"]
    assert "kalman" in stream.backtest(run.view().history())["model"]


@pytest.mark.parametrize(
    ("models", "message"),
    [
        ({"eloo": {}}, 'no model "eloo". Did you mean "elo"'),
        ({"elo": {"model": "poisson"}}, "cannot name a variant"),
        ({'a"%s': {"model": "elo"}}, "cannot be called"),
        ({"blend": {"model": "elo"}}, "cannot be called"),
        ({"fast": {"model": "elo", "kk": 1}}, 'Did you mean "fast.k"'),
        ({"elo": {"trial": "yes"}}, "true or false"),
        ({f"v{n}": {"model": "elo"} for n in range(33)}, "can run 32 models"),
    ],
)
def test_wrong_settings_are_rejected_with_the_reason(models, message):
    (reason,) = Run([settings(models)]).reasons()
    assert message in reason


def test_settings_get_the_same_verdicts_with_and_without_a_users_model(example):
    events = [
        settings({"davidson": {}}),
        settings(WITH_OWN),
        settings({"elo": {}, "davidson": {"model": "davidson", "rate": 0.1}}),
        settings({"davidson": {"model": "davidson", "rate": "fast"}}, revision=1),
    ]
    without = Run(events).published["rejected"]
    stream.register(example)
    assert Run(events).published["rejected"] == without
    assert [event["offset"] for event in without] == [0, 2]


def test_a_pool_whose_model_is_missing_stops_until_settings_drop_it():
    run = Run(RESULTS[:6])
    sent = run.send(settings(WITH_OWN), *RESULTS[6:], result("x", "A", "B", pool="other"))
    assert {event["pool"] for events in sent.values() for event in events} == {"other"}
    assert 'cannot run its model "davidson"' in unrated_pools(run.ledger)["default"]
    with pytest.raises(MissingModelError, match="Install the model"):
        run.view().standings()

    run.send(result("new", "A", "D", day=20), result("late", "B", "A", day=1))
    run.send(settings({"elo": {}, "poisson": {}}, revision=1))
    clean = Run([*RESULTS, result("new", "A", "D", day=20), result("late", "B", "A", day=1)])
    assert (run.ratings(), unrated_pools(run.ledger)) == (clean.ratings(), {})
    run.published["changes"] = [e for e in run.published["changes"] if e["pool"] == "default"]
    run.table = {key: row for key, row in run.table.items() if key[0] == "default"}
    assert_changes_chain(run)


def test_a_process_without_a_pools_model_stores_only_new_settings_for_it(tmp_path, caplog):
    with stream.open_log(tmp_path / "ratings.db") as log:
        writer = writer_for(log)
        writer.append(encoded([*RESULTS[:6], settings(WITH_OWN)]), ["default"] * 7)
        assert 'cannot run its model "davidson"' in caplog.text
        with pytest.raises(MissingModelError):
            writer.append(encoded(RESULTS[6:]), ["default"] * 6)
        assert list(stream.settings(log, model="elo").models) == ["elo"]
        writer.append(encoded(RESULTS[6:]), ["default"] * 6)
        assert {row.team: row.ratings["elo"] for row in log.table()} == Run(RESULTS).ratings()


def test_the_example_passes_the_checks_and_can_be_backtested_and_valued(example):
    stream.check_model(example)
    history = season(400)
    history.matches["source"], history.labels[1:] = 1 + history.matches["home"] % 2, ["a", "b"]
    score = stream.backtest(history, model="davidson").row(0, named=True)
    assert score["log_loss_diff"] < -3 * score["log_loss_stderr"]
    valued = stream.value(history, by="source", model="davidson")
    assert valued.scoring.model == "davidson"
    assert sum(row.value for row in valued.values) == approx(valued.total)
    assert valued.total > 0.05


def test_an_edited_model_never_runs_its_old_code(tmp_path):
    """The edit is to a constant, defined after the model, that a helper of the step reads."""
    source = EXAMPLE.read_text().replace("s.rate * match.weight", "gain(s) * match.weight")
    source += "import stream\n@stream.inline\ndef gain(s):\n    return FACTOR * s.rate\nFACTOR = "
    first_steps = []
    for factor in (1.0, 2.0, 1.0):
        (path := tmp_path / "davidson.py").write_text(source + str(factor))
        stream.register(model_in(path))
        first_steps.append(rated(season(1), "davidson").outputs["home_after"][0])
    assert first_steps == approx([first_steps[0], 2 * first_steps[0], first_steps[0]])


def test_the_checks_name_what_a_model_does_wrong(example):
    def peeking(s, pool, home, away, match, params, forecast):
        if forecast is not None:
            forecast.p_home = 0.5 if match.outcome else 0.6
            forecast.p_draw = forecast.p_away = (1 - forecast.p_home) / 2
            home.rating += 1 - match.outcome

    with pytest.raises(stream.RatingsError) as raised:
        stream.check_model(replace(example, name="peeking", step=peeking))
    assert "without reading the result" in str(raised.value)
    assert "whether or not `forecast` is None" in str(raised.value)
    with pytest.raises(stream.RatingsError, match="does not compile"):
        stream.check_model(replace(example, step=lambda s, p, h, a, m, _, f: h.no_such_field))
    with pytest.raises(stream.RatingsError, match="built-in"):
        stream.register(replace(example, name="elo"))


def test_an_installed_model_is_found_by_its_entry_point(installed, monkeypatch):
    monkeypatch.syspath_prepend(installed)
    monkeypatch.setattr(registry, "_installed", registry._installed.__wrapped__)
    try:
        assert check_settings({"davidson": {"rate": 0.2}})["davidson"].rate == 0.2
    finally:
        sys.modules.pop("davidson", None)


@pytest.mark.kafka
def test_the_example_runs_live_on_kafka(example, installed, kafka, prefix, tmp_path):
    env = os.environ | {"PYTHONPATH": str(installed)}
    absent = settings({"elo": {}, "absent": {"model": "absent"}}, pool="other")
    events = [settings(WITH_OWN), *RESULTS, absent, result("x", "A", "B", pool="other")]
    with Worker("rate", kafka, prefix, tmp_path, env=env) as worker:
        worker.wait_until_ready()
        with stream.open_log(kafka, prefix) as log:
            log.append(encoded(events), [event.get("pool", "default") for event in events])
            settle(log)
            table = {row.team: row.ratings["davidson"] for row in log.table()}
            forecasts = read_outputs(log, "forecasts")
        assert 'cannot run its model "absent"' in worker.output.read_text()
        assert 'Pool "other"' in worker.get("/health")[1]
    stream.register(example)
    assert table == Run([settings(WITH_OWN), *RESULTS]).ratings("davidson")
    assert [list(f["models"]) for f in forecasts] == [["elo", "davidson", "blend"]] * len(RESULTS)
