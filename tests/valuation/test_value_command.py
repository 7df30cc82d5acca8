import csv
import json

import jsonschema
import pytest

import stream
from stream.events.schemas import schema_files
from tests.support.commands import invoke
from tests.support.events import encoded, result
from tests.valuation.samples import FOUNDERS, table


def run(*arguments):
    return invoke("value", *arguments)


@pytest.fixture
def game(tmp_path):
    def written(content):
        (tmp_path / "game.json").write_text(json.dumps(content))
        return tmp_path / "game.json"

    return written


def test_json_is_the_valuation_event_and_fits_its_schema(game):
    printed = json.loads(run("--game", game(FOUNDERS), "--format", "json").stdout)
    assert (printed["method"], printed["exact"], printed["total"]) == ("shapley", True, 56)
    assert [(v["player"], v["value"], v["stderr"]) for v in printed["values"]] == [
        ("A", 19, 0),
        ("B", 17, 0),
        ("C", 20, 0),
    ]
    schema = json.loads(schema_files()["valuation.json"])
    jsonschema.validate(printed, schema)
    jsonschema.validate({"type": "valuation", "request_id": None, "error": "Bad."}, schema)


def test_the_table_says_who_would_leave(game):
    printed = run("--game", game(table("ABC", lambda c: 3.0 * (len(c) > 1)))).stdout
    assert "The core is empty: {A, B} would do better alone, by 1." in printed


def test_csv_has_payments_and_marginals_by_size(game):
    printed = run("--game", game(FOUNDERS), "--format", "csv", "--budget", 112, "--by-size").stdout
    first = next(csv.DictReader(printed.splitlines()))
    assert (first["player"], float(first["payment"]), float(first["size_0"])) == ("A", 38, 17)


def test_a_name_in_a_plot_stays_text(game, tmp_path):
    odd = game({"airport": {"$\\frac$ <b>": 1, "B": 2}})
    run("--game", odd, "--plot", tmp_path / "values.svg")
    drawn = (tmp_path / "values.svg").read_text()
    assert "$\\frac$ &lt;b&gt;" in drawn and "<b>" not in drawn


def test_a_sqlite_log_is_valued_in_place_and_the_offset_is_named(tmp_path):
    events = [result(f"m{n:02}", "A", "B", n % 3, 1, source=f"feed {n % 2}") for n in range(20)]
    with stream.open_log(tmp_path / "ratings.db") as log:
        last = log.append(encoded(events), ["default"] * 20)[0]
    options = ["--by", "source", "--set", "elo.k=30", "--format", "json"]
    printed = json.loads(run("--log", tmp_path / "ratings.db", *options).stdout)
    assert (printed["pool"], printed["offset"]) == ("default", last)
    assert printed["scoring"]["settings"] == {"k": 30}
    assert {row["player"]: row["matches"] for row in printed["values"]} == {
        "feed 0": 8,
        "feed 1": 8,
    }


def test_results_with_no_dates_are_given_none(tmp_path):
    (tmp_path / "votes.csv").write_text("winner,loser\n" + "A,B\nB,C\n" * 3)
    printed = run(tmp_path / "votes.csv", "--by", "match").output
    assert "A beat B" in printed
    assert "1970" not in printed
