from tests.support.events import encoded, result

FILE = b"date,home,away,home_score,away_score\n2024-01-01,A,B,1,0\n2024-01-02,B,C,2,2\n"


def upload(api, content, name="games.csv", **query):
    return api.post("/api/files", params={"name": name, **query}, content=content)


def test_a_file_is_published_once_and_an_edit_becomes_a_correction(api):
    assert upload(api, FILE, pool="cup").json()["published"]["new"] == 2
    assert set(api.ratings(pool="cup")) == {"A", "B", "C"}
    assert upload(api, FILE, pool="cup").json()["published"]["events"] == 0
    edited = upload(api, FILE.replace(b"1,0", b"0,5"), pool="cup")
    assert edited.json()["published"]["corrected"] == 1
    assert next(iter(api.ratings(pool="cup"))) == "B"


def test_publishing_again_keeps_a_correction_made_as_the_dashboard_makes_it(api):
    upload(api, FILE)
    report = api.read("match", match_id=api.read("results")["rows"][0]["match_id"])
    api.send_events(report["event"] | {"revision": report["next_revision"], "home_score": 9})
    upload(api, FILE)
    assert api.read("results")["rows"][0]["home_score"] == 9


def test_a_bad_row_is_named_and_nothing_is_stored(api):
    reply = upload(api, FILE + b"2024-01-03,A,C,two,1\n")
    assert reply.status_code == 422 and "games.csv line 4" in reply.json()["error"]
    assert api.read("pools") == []


def test_conflicts_in_a_file_do_not_look_like_plain_success(api):
    lines = encoded([result("1", "A", "B"), result("1", "A", "B", 7)])
    reply = upload(api, b"\n".join(lines), "events.jsonl")
    assert (reply.status_code, reply.json()["published"]["conflicts"]) == (207, 1)


def test_the_name_is_never_read_as_a_path(api, tmp_path):
    (tmp_path / "private.csv").write_bytes(FILE)
    upload(api, b"", str(tmp_path / "private.csv"))
    assert api.read("pools") == []


def test_advice_names_parameters_that_the_route_takes_and_rows_are_bounded(api, monkeypatch):
    rows = b"x,y,a,b\nAsh,Birch,1,0\nBirch,Cedar,1,0\nAsh,Ash,1,0\n"
    columns = ["home=x", "away=y", "home_score=a", "away_score=b"]

    def upload(**query):
        query |= {"name": "a.csv", "source": "a", "column": columns}
        return api.post("/api/files", params=query, content=rows).json()

    assert "`skip_invalid=true`" in upload()["error"]
    assert "the text of a layout" in upload(layout="league.toml")["error"]
    assert upload(skip_invalid=True, dry_run=True)["published"]["new"] == 2
    assert api.read("pools") == []
    monkeypatch.setattr("stream.web.limits.MAX_FILE_ROWS", 1)
    assert "more than 1 rows" in upload(skip_invalid=True)["error"]


def test_a_file_can_be_inspected_and_published_through_a_layout(api, tmp_path):
    file, layout = b"A,B,2\n", "header = false\n[columns]\nwinner = 1\nloser = 2"
    [found] = api.post("/api/inspect", params={"layout": layout}, content=file).json()
    assert (found["columns"], found["results"]) == ({"winner": "column 1", "loser": "column 2"}, 1)
    assert api.read("pools") == []
    reply = upload(api, file, layout=layout, source="club").json()
    assert reply["published"]["new"] == 1 and reply["read"].startswith("Read 1 result")
    (path := tmp_path / "private.toml").write_text(layout)
    assert upload(api, file, layout=str(path), source="club").status_code == 422
