import gzip
import io
import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

import stream
from stream import RatingsError
from stream.columns.matches import AWAY, DRAW, HOME
from stream.files.formats import delimited
from stream.files.writing import write_csv
from tests.support.publishing import csv, elo, listed, warnings_of

PLAIN = csv("1999-12-18,Åby,1860,2,0", "2000-01-13,Côte,Åby,1,1", "2000-02-14,Åby,Côte,,")
TEXT = PLAIN.decode()
EXPECTED = [("1999-12-18", "Åby", "1860", 2, 0, HOME), ("2000-01-13", "Côte", "Åby", 1, 1, DRAW)]
FRAME = pl.read_csv(PLAIN, try_parse_dates=True)
PANDAS = pd.read_csv(io.BytesIO(PLAIN))


def written(write):
    write(file := io.BytesIO())
    return file.getvalue()


SAVED = {
    "windows": lambda: TEXT.replace("\n", "\r\n").encode("cp1252"),
    "old mac line ends": lambda: PLAIN.replace(b"\n", b"\r"),
    "unicode text": lambda: TEXT.replace(",", "\t").encode("utf-16"),
    "titled": lambda: ("sep=;\nWinter; 1999\n\n" + TEXT.replace(",", ";")).encode("utf-8-sig"),
    "quoted and spaced": lambda: PLAIN.replace(b",1860,", b', "1860", '),
    "decomposed": lambda: TEXT.replace("Å", "A\u030a", 1).encode(),
    "gzip": lambda: gzip.compress(PLAIN),
    "parquet": lambda: written(FRAME.write_parquet),
    "workbook": lambda: written(FRAME.write_excel),
    "json lines": lambda: written(FRAME.write_ndjson),
    "json": lambda: written(FRAME.write_json),
    "json with NaN": lambda: json.dumps({"games": PANDAS.to_dict("records")}).encode(),
    "json by column": lambda: PANDAS.to_json().encode(),
    "json split": lambda: PANDAS.to_json(orient="split").encode(),
    "text file": lambda: io.StringIO(TEXT),
    "polars": lambda: FRAME,
    "lazy categories": lambda: FRAME.lazy().cast({"home": pl.Categorical}),
    "pandas": lambda: PANDAS,
    "pandas by date": lambda: PANDAS.set_index(pd.to_datetime(PANDAS.date, utc=True)).iloc[:, 1:],
    "pandas nullable": lambda: PANDAS.convert_dtypes().astype({"home": "category"}),
}


@pytest.mark.parametrize("kind", SAVED)
def test_the_same_results_read_the_same_however_they_are_saved(kind):
    assert listed(SAVED[kind]()) == EXPECTED


def test_a_large_frame_whose_rows_share_their_strings():
    assert len(listed(pd.concat([PANDAS] * 30))) == 60


def test_another_encoding_can_be_named():
    file = csv("Łódź,Brno", header="winner,loser").decode().encode("cp1250")
    assert "`encoding`" in warnings_of(file)
    assert set(elo(file, encoding="cp1250")) == {"Łódź", "Brno"}


@settings(max_examples=60)
@given(st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=8))
def test_any_name_comes_back_from_our_own_csv(name):
    frame = pl.DataFrame({"winner": [name], "loser": ["the loser"]})
    assert elo(written(partial(write_csv, frame))) == elo(frame)


def test_a_file_is_the_same_in_chunks(monkeypatch):
    rows = [f'2024-05-{day:02},"A, ""a""",B{day % 3},{day},0,"x\ny"' for day in range(1, 30)]
    file = csv(*rows, header="date,home,away,home_score,away_score,note")
    whole, steps = listed(file), []
    monkeypatch.setattr(delimited, "_CHUNK_BYTES", 100)
    assert listed(file, progress=lambda _, done, total: steps.append(done / total)) == whole
    assert (whole[0][1], len(steps) > 5, steps[-1]) == ('A, "a"', True, 1)


def test_every_sheet_of_matches_is_read_unless_one_is_named():
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        book.add_worksheet("Notes").write("A1", "Kept by the club")
        FRAME[:1].write_excel(book, "1999", position="C4")
        FRAME[1:].write_excel(book, "2000")
    assert listed(file.getvalue()) == EXPECTED
    assert listed(file.getvalue(), sheet="2000") == EXPECTED[1:]


def test_nested_json():
    match = {"utcDate": "2024-05-04", "homeTeam": {"name": "A"}, "awayTeam": {"name": "B"}}
    for score in ({"fullTime": {"home": 2, "away": 3}}, {"ft": [1, 1], "et": [2, 3]}):
        file = json.dumps({"rounds": [{"matches": [match | {"score": score}]}]}).encode()
        assert listed(file) == [("2024-05-04", "A", "B", 2, 3, AWAY)]


def test_pgn_tags_are_read_and_moves_are_not():
    game = '[Event "?"]\n[Date "2024.05.??"]\n[White "{}"]\n[Black "B"]\n[Result "{}"]\n\n{}\n'
    moves = '1. e4 {as in\n[White "Nobody"]} 0-1'
    file = (game.format('A \\"x\\"', "0-1", moves) + game.format("C", "*", "*")).encode()
    assert listed(file) == [("2024-05-01", 'A "x"', "B", -1, -1, AWAY)]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b" \n", "is empty"),
        (b"<!DOCTYPE html><p>", "web page"),
        (gzip.compress(PLAIN)[:-9], "damaged gzip"),
        (b"PAR1 and nothing more", "Parquet"),
        (b"PK\x03\x04 and nothing more", "workbook"),
        (b'[{"home": ', "not JSON"),
        (gzip.compress(b"0" * 5000), "the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",  # A gzip holds the time of day.
)
def test_a_file_that_cannot_be_read_says_why(data, message):
    with pytest.raises(RatingsError, match=message):
        stream.load(data, max_bytes=1000)


def test_a_url_is_downloaded_and_its_secrets_are_not_repeated(tmp_path):
    (tmp_path / "results.csv").write_bytes(PLAIN)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        site = f"http://me:secret@127.0.0.1:{server.server_port}"
        try:
            assert stream.load(f"{site}/results.csv?key=secret")[0].labels == ["", "results.csv"]
            with pytest.raises(RatingsError, match="404") as refusal:
                stream.load(f"{site}/missing.csv?key=secret")
        finally:
            server.shutdown()
    assert "secret" not in str(refusal.value)
