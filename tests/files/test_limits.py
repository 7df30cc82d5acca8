"""A small file that would unpack into a huge table is refused before it is built."""

import gzip
import io
import zipfile

import polars as pl
import pytest
import xlsxwriter

import stream
from stream import RatingsError

LIMITS = {"max_rows": 1_000, "max_cells": 10_000, "max_bytes": 1_000_000}


def parquet(**columns):
    pl.select(**columns).write_parquet(file := io.BytesIO())
    return file.getvalue()


def workbook(*cells):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for cell in cells:
            sheet.write(*cell)
    return file.getvalue()


def open_document(cells):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as book:
        book.writestr("content.xml", f"<table:table >{cells}</table:table>")
    return file.getvalue()


FILES = {
    "rows of Parquet": lambda: parquet(winner=pl.repeat("A", 50_000), loser=pl.lit("B")),
    "cells of a Parquet list": lambda: parquet(a=pl.repeat(0, 50_000).implode()),
    "bytes of repeated text": lambda: parquet(
        winner=pl.repeat("A" * 9_000, 900), loser=pl.lit("B")
    ),
    "players joined": lambda: b"winner,loser\n" + b" / ".join([b"A"] * 3_000) + b",B / C",
    "rows of CSV": lambda: gzip.compress(b"winner,loser" + b"\n" * 50_000),
    "cells of JSON": lambda: gzip.compress(b"[" + b"{}," * 50_000 + b"{}]"),
    "rows of JSON Lines": lambda: b"{}\n" * 5_000,
    "rows of PGN": lambda: b'[White "A"]\n' * 5_000,
    "cells between a sheet's corners": lambda: workbook((0, 0, 1), (1_000_000, 16_000, 1)),
    "bytes of a sheet's shared text": lambda: workbook(*((n, 0, "A" * 30_000) for n in range(50))),
    "cells repeated in OpenDocument": lambda: open_document(
        '<table:table-row table:number-rows-repeated="99999">'
        '<table:table-cell office:value="1" table:number-columns-repeated="999"/>'
    ),
}


@pytest.mark.parametrize("kind", FILES)
def test_a_file_past_a_limit_is_refused(kind):
    with pytest.raises(RatingsError, match=r"more than [\d,]+ [\w ]+, the limit"):
        stream.load(FILES[kind](), **LIMITS)


def test_files_within_the_limits_are_read():
    for file in (
        parquet(winner=pl.repeat("A", 1_000), loser=pl.lit("B")),
        b"winner,loser\n" + b"A,B\n" * 1_000,
    ):
        assert len(stream.load(file, **LIMITS)[0].matches) == 1_000


def test_long_ids_count_towards_the_size_of_what_is_published():
    rows = b"".join(b"%s%d,2024-01-01,A,B\n" % (b"x" * 200, n) for n in range(900))
    with pytest.raises(RatingsError, match="as events, holds more than 300,000 bytes"):
        stream.publish(b"match_id,date,winner,loser\n" + rows, ":memory:", max_bytes=300_000)
