"""From a path, a URL, standard input or an open file to bytes, and from bytes to text."""

import codecs
import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple
from urllib.parse import urlsplit

from stream.errors import RatingsError
from stream.files.options import ReadOptions

_CHUNK_BYTES = 1 << 24
_TIMEOUT_S = 30.0
_USUAL_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


class Document(NamedTuple):
    """A file in memory. The name is only used in messages, and as the default source."""

    name: str
    data: bytes


def open_document(file: Any, reading: ReadOptions) -> Document:
    """Takes a path, a URL, "-", bytes, a Document or an open file, and unpacks gzip."""
    name, data = _fetch(file, reading)
    _check_size(name, len(data), reading)
    if data.startswith(b"\x1f\x8b"):
        try:
            data = _gathered(name, _chunks(gzip.GzipFile(fileobj=io.BytesIO(data))), reading)
        except (OSError, EOFError, zlib.error) as error:
            raise RatingsError(f"{name} is a damaged gzip file: {error}.") from None
    return Document(name, data)


def _fetch(file: Any, reading: ReadOptions) -> Document:
    if isinstance(file, Document):
        return file
    if isinstance(file, bytes | bytearray):
        return Document("upload", bytes(file))
    if hasattr(file, "read"):
        name = str(getattr(file, "name", None) or "upload")
        return Document(name, _gathered(name, _chunks(file), reading))
    if not isinstance(file, str | os.PathLike):
        raise RatingsError(
            f"Cannot read results from a {type(file).__name__}. "
            "Give a path, a URL, an open file, a data frame or an open log."
        )
    if file == "-":
        return Document("stdin", _gathered("stdin", _chunks(sys.stdin.buffer), reading))
    if str(file).lower().startswith(("http://", "https://")):
        return _download(str(file), reading)
    path = Path(file).expanduser()
    name = os.fsencode(file).decode(errors="replace")
    try:
        if path.is_file():
            _check_size(name, path.stat().st_size, reading)
            return Document(name, path.read_bytes())
        with path.open("rb") as pipe:
            return Document(name, _gathered(name, _chunks(pipe), reading))
    except IsADirectoryError:
        raise RatingsError(f"{name} is a folder. Name its files, as in {path / '*.csv'}.") from None
    except OSError as error:
        raise RatingsError(f"Cannot read {name}: {error.strerror}.") from None


def _download(url: str, reading: ReadOptions) -> Document:
    import httpx

    name = "the URL"
    try:
        # A password or a signed query must not reach messages or the log.
        parts = urlsplit(url)
        name = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
        with httpx.stream("GET", url, follow_redirects=True, timeout=_TIMEOUT_S) as response:
            if not response.is_success:
                status = f"{response.status_code} {response.reason_phrase}"
                raise RatingsError(f"Cannot download {name}: the server answered {status}.")
            return Document(name, _gathered(name, response.iter_bytes(), reading))
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        raise RatingsError(f"Cannot download {name}: {error or type(error).__name__}.") from None


def _chunks(file: IO[Any] | gzip.GzipFile) -> Iterator[bytes]:
    while chunk := file.read(_CHUNK_BYTES):
        yield chunk.encode() if isinstance(chunk, str) else chunk


def _gathered(name: str, chunks: Iterable[bytes], reading: ReadOptions) -> bytes:
    gathered = io.BytesIO()
    for chunk in chunks:
        gathered.write(chunk)
        _check_size(name, gathered.tell(), reading)
    return gathered.getvalue()


def _check_size(name: str, size: int, reading: ReadOptions) -> None:
    if size > reading.max_bytes:
        raise RatingsError(
            f"{name} holds more than {reading.max_bytes:,} bytes, the limit for one file."
        )


def as_utf8(document: Document, reading: ReadOptions) -> Document:
    """The same text in UTF-8, with no byte-order mark."""
    name, data = document
    encoding = reading.encoding or _encoding_of(document, reading)
    try:
        if reading.encoding or encoding != "utf_8":
            data = data.decode(encoding).encode()
    except LookupError:
        raise RatingsError(f'There is no encoding "{encoding}". Try utf-8 or cp1252.') from None
    except UnicodeError as error:
        raise RatingsError(f"{name} is not {encoding} text: {error}.") from None
    if b"\0" in data[:1000]:
        raise _not_text(name)
    return Document(name, data.removeprefix(codecs.BOM_UTF8))


def _encoding_of(document: Document, reading: ReadOptions) -> str:
    if document.data.isascii():
        return "utf_8"
    from charset_normalizer import from_bytes

    # Names are not prose, so how plausible a reading looks must count for nothing.
    fits = from_bytes(
        document.data, cp_isolation=_USUAL_ENCODINGS, threshold=1e9, preemptive_behaviour=False
    )
    if not fits:
        raise _not_text(document.name)
    encoding = min((fit.encoding for fit in fits), key=_USUAL_ENCODINGS.index)
    if encoding == "cp1252":
        reading.warn(
            f"{document.name} is not UTF-8, so it was read as Windows-1252. "
            "If names look wrong, pass --encoding."
        )
    return encoding


def _not_text(name: str) -> RatingsError:
    return RatingsError(
        f"{name} is not a workbook, Parquet, or text in UTF-8, UTF-16 or Windows-1252. "
        "If it is text, name its encoding with --encoding."
    )
