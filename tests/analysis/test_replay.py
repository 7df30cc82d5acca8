import csv
import json
from datetime import date, datetime

import polars as pl
import pytest
from pytest import approx

import stream
from stream.errors import RatingsError
from stream.library.dates import window
from stream.models.registry import MODELS
from tests.support.histories import season

COLUMNS = [
    *("match_id", "played_at", "home", "away", "model"),
    *("home_before", "away_before", "home_after", "away_after"),
    *("expected", "p_home", "p_draw", "p_away"),
]


def test_the_table_has_a_row_for_each_model_and_team(results, command):
    rows = json.loads(command("replay", results, "--format", "json").stdout)
    assert list(rows[0]) == [
        "pool",
        "model",
        "rank",
        "team",
        "rating",
        "played",
        "last_played",
        "active",
        "provisional",
    ]
    listed = stream.replay(results).to_dicts()
    assert rows == [{key: v for key, v in row.items() if v is not None} for row in listed]
    assert [row["model"] for row in rows] == ["elo"] * 4 + ["poisson"] * 4 + ["kalman"] * 4


@pytest.mark.parametrize(
    ("as_of", "matches"),
    [
        ("2023-12-31", 0),
        ("2024-01-03", 3),
        (date(2024, 1, 3), 3),
        (datetime(2024, 1, 3), 2),
        ("2024-01-03T19:00:00Z", 3),
        ("2024-01-03T19:00:00+01:00", 2),
    ],
)
def test_a_past_table_includes_its_day_or_instant(results, as_of, matches):
    assert stream.replay(results, model="elo", as_of=as_of)["played"].sum() == 2 * matches


def test_a_bad_date_is_named(results):
    with pytest.raises(RatingsError, match='`as_of` is "3/1/24"'):
        stream.replay(results, as_of="3/1/24")
    with pytest.raises(RatingsError, match="must be before `until`"):
        window("2024-01-01", "2024-01-01")


@pytest.mark.parametrize("model", MODELS)
def test_the_changes_chain_up_to_the_table(model):
    history, now = season(200), {}
    for row in stream.rating_changes(history, model=model).iter_rows(named=True):
        for side in ("home", "away"):
            assert now.get(row[side], row[f"{side}_before"]) == row[f"{side}_before"]
            now[row[side]] = row[f"{side}_after"]
        if model != "elo":
            assert row["expected"] == row["p_home"] + row["p_draw"] / 2
    assert now == dict(stream.replay(history, model=model).select("team", "rating").rows())


def test_changes_are_written_in_each_format(results, command, tmp_path):
    for ending in ("csv", "jsonl", "parquet"):
        command("replay", results, "--changes", tmp_path / f"out.{ending}")
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert list(rows[0]) == COLUMNS
    assert [row["model"] for row in rows] == ["elo", "poisson", "kalman"] * 4
    assert (rows[0]["played_at"], float(rows[0]["home_after"])) == ("2024-01-01", 1510)
    assert (rows[6]["played_at"], rows[6]["home"]) == ("2024-01-03T19:00:00Z", "'=Cedar")
    assert pl.read_ndjson(tmp_path / "out.jsonl")["home"][6] == "=Cedar"
    assert pl.read_parquet(tmp_path / "out.parquet").equals(stream.rating_changes(results))


def test_changes_never_overwrite_the_results(results, command):
    before = results.read_text()
    with pytest.raises(RatingsError, match="one of the files being read"):
        command("replay", results, "--changes", results)
    assert results.read_text() == before


def test_people_get_one_line_a_team(results, command):
    header, first = command("replay", results, "--top", 1).stdout.splitlines()
    assert header.split() == ["rank", "team", "elo", "poisson", "kalman", "kalman", "±", "played"]
    assert float(first.split()[2]) == approx(stream.replay(results)["rating"][0], abs=0.05)


def test_groups_that_no_result_links_are_ranked_apart(command, tmp_path):
    (path := tmp_path / "wins.csv").write_text("winner,loser\nYan,Zed\nAnn,Bo\nBo,Cy\n")
    table = stream.replay(path, model="elo").select("group", "rank", "team").rows()
    assert table == [(1, 1, "Ann"), (1, 2, "Bo"), (1, 3, "Cy"), (2, 1, "Yan"), (2, 2, "Zed")]
    done = command("replay", path, "--top", 1)
    assert "Group 2" in done.stdout and "Yan" in done.stdout and "these 2 groups" in done.stderr


def test_a_model_that_has_seen_no_scores_gets_no_column(command, tmp_path):
    (path := tmp_path / "wins.csv").write_text("winner,loser\nAnn,Bo\n")
    assert command("replay", path).stdout.split()[:4] == ["rank", "team", "elo", "kalman"]


def test_results_with_no_dates_are_given_none():
    ladder = ("winner,loser\n" + "A,B\nB,C\nC,A\n" * 20).encode()
    assert stream.rating_changes(ladder)["played_at"].is_null().all()
    assert stream.value(ladder, by="team").scoring.start is None
