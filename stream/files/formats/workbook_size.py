"""How large a workbook will be once loaded. A sheet loads as the rectangle round its cells."""

import io
import re
import zipfile
from dataclasses import replace

from stream.errors import RatingsError
from stream.files.formats.opening import Document
from stream.files.options import MAX_CELLS, ReadOptions

_MOST_CELLS = 100_000_000
_FILLED = rb"""<(?:\w+:)?c\s[^<>]*?(?<=\s)r\s*=\s*["']%s[^<>]*(?<!/)>"""
_COLUMN, _ROW = (re.compile(_FILLED % part) for part in (rb"([A-Za-z]+)", rb"[A-Za-z]+(\d{1,12})"))
_UNPLACED = re.compile(rb"<(?:\w+:)?c(?:>|\s(?![^<>]*(?<=\s)r\s*=))")
_ANY_CELL = re.compile(rb"<(?:\w+:)?c[\s/>]")
_ANY_ROW = re.compile(rb"""<(?:\w+:)?row(?=[\s/>])(?:[^<>]*?\sr\s*=\s*["'](\d{1,12}))?""")
_SHARED = re.compile(rb"""\st\s*=\s*["']s["'][^<>]*>\s*<(?:\w+:)?v>\s*(\d{1,9})""")
_SHARED_START = re.compile(rb"<(?:\w+:)?si[\s/>]")
_ODS_TAG = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)(?=[\s/>])([^<>]*)>")
_REPEATED = re.compile(rb"""-repeated\s*=\s*["'](\d{1,12})""")


def check_workbook_size(document: Document, reading: ReadOptions) -> None:
    name, data = document
    limits = replace(reading, max_cells=min(reading.max_cells, _MOST_CELLS))
    book = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
    if book:
        limits.check_size(name, size=sum(part.file_size for part in book.filelist))
    if not book or "xl/workbook.bin" in map(str.lower, book.namelist()):
        if reading.max_cells < MAX_CELLS:
            raise RatingsError(
                f"{name} is an .xls or .xlsb workbook, whose size cannot be checked before it is "
                "loaded. Save it as .xlsx or CSV."
            )
        return
    shared = next((n for n in book.namelist() if n.lower() == "xl/sharedstrings.xml"), None)
    texts = book.read(shared) if shared else b""
    limits.check_size(name, cells=texts.count(b"<") // 4)
    lengths = [len(text) for text in _SHARED_START.split(texts)[1:]]
    cells = size = 0
    for part in book.filelist:
        xml = book.read(part)
        limits.check_size(name, cells=xml.count(b"<") // 4)
        area, text = _ods_size(xml) if part.filename == "content.xml" else _xlsx_size(xml, lengths)
        cells, size = cells + area, size + text
        limits.check_size(name, size=size, cells=cells)


def _xlsx_size(xml: bytes, lengths: list[int]) -> tuple[int, int]:
    """Cells, and bytes of shared text, which is copied into each cell that has it."""
    letters = max(set(_COLUMN.findall(xml)), key=lambda name: (len(name), name), default=b"")
    width = sum((letter & 31) * 26**at for at, letter in enumerate(letters[::-1][:8]))
    height = max(map(int, _ROW.findall(xml)), default=0)
    if _UNPLACED.search(xml):  # Such a cell follows the one before it.
        parts = _ANY_ROW.split(xml)
        width += max(len(_ANY_CELL.findall(row)) for row in parts[::2])
        height += len(parts) // 2 + max((int(row or 0) for row in parts[1::2]), default=0)
    used = map(int, _SHARED.findall(xml))
    return width * height, sum(lengths[at] for at in used if at < len(lengths))


def _ods_size(xml: bytes) -> tuple[int, int]:
    """A row or a cell may stand for any number of copies."""
    cells = size = width = height = row = column = copies = 0
    for tag in _ODS_TAG.finditer(xml):
        repeated = int(found[1]) if (found := _REPEATED.search(tag[2])) else 1
        if tag[1] == b"table":
            cells, width, height, row = cells + width * height, 0, 0, 0
        elif tag[1] == b"table-row":
            row, column, copies = row + repeated, 0, repeated
        else:
            column += repeated
            if b"value" in tag[2] or b"formula" in tag[2]:
                width, height = max(width, column), row
                end = tag.end() if tag[2].endswith(b"/") else xml.find(b"table-cell>", tag.end())
                size += (end - tag.end() + len(tag[2]) // 8) * repeated * copies
    return cells + width * height, size
