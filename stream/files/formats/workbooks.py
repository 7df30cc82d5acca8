"""Excel and OpenDocument workbooks."""

import io
import zipfile
import zlib
from dataclasses import replace

from stream.errors import RatingsError, UnknownNameError, option
from stream.files.formats.frames import polars_grid
from stream.files.formats.grid import SAMPLE_ROWS, Grid, numbered
from stream.files.formats.opening import Document
from stream.files.formats.workbook_size import check_workbook_size
from stream.files.layouts.header import HEADER_ROWS, header_among
from stream.files.options import ReadOptions


def workbook_grids(document: Document, reading: ReadOptions) -> list[Grid]:
    """Every visible sheet that lists matches. If none does, the first with any cells."""
    import fastexcel

    name = document.name
    try:
        check_workbook_size(document, reading)
        book = fastexcel.read_excel(_with_errors_as_text(document.data))
        if reading.sheet and reading.sheet not in book.sheet_names:
            raise UnknownNameError(f"sheet in {name} called", reading.sheet, book.sheet_names)
        shown, rows = {}, 0
        for title in [reading.sheet] if reading.sheet else book.sheet_names:
            sheet = book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
            reading.check_size(name, rows=(rows := rows + sheet.height))
            if reading.sheet or sheet.visible == "visible":
                shown[title] = sheet.to_polars()
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        cause = str(error).splitlines()[0]
        raise RatingsError(f"{name} is not a workbook that can be read: {cause}.") from None

    listing, others = list[Grid](), list[Grid]()
    for title, cells in shown.items():
        if cells.is_empty():
            continue
        top = cells.head(HEADER_ROWS + SAMPLE_ROWS).fill_null("").rows()
        header = header_among(top, reading)
        body = cells.slice(header.rows_above).lazy()
        grid = replace(
            polars_grid(body, f"{name}[{title}]" if book.sheet_names[1:] else name),
            header=header.names,
            headless=header.missing,
            places=numbered("row", header.rows_above + 1),
            rows=len(cells),
        )
        (listing if header.recognised else others).append(grid)
    if not listing and not others:
        raise RatingsError(f"{name} is empty.")
    if len(listing) > 1:
        reading.warn(f"Read {len(listing)} sheets of {name}. To read one, pass {option('sheet')}.")
    return listing or others[:1]


def _with_errors_as_text(data: bytes) -> bytes:
    """A cell such as #DIV/0! would load as empty, and turn a result into a fixture."""
    if not data.startswith(b"PK"):
        return data
    book = zipfile.ZipFile(io.BytesIO(data))
    if not any(b' t="e"' in book.read(part) for part in book.filelist):
        return data
    with zipfile.ZipFile(mended := io.BytesIO(), "w") as copy:
        for part in book.filelist:
            copy.writestr(part.filename, book.read(part).replace(b' t="e"', b' t="str"'))
    return mended.getvalue()
