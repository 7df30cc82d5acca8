"""From a path, a URL, standard input or an open file to bytes, and from bytes to text."""

import codecs
import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

from stream.errors import RatingsError, option
from stream.files.options import ReadOptions

if TYPE_CHECKING:
    import httpx

_CHUNK_BYTES = 1 << 24
_TIMEOUT_S = 30.0
_USUAL_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


class Document(NamedTuple):
    """A file in memory. The name is only used in messages, and as the default source."""

    name: str
    data: bytes


class RefusedDownloadError(RatingsError):
    def __init__(self, message: str, status: int, retry_after: str) -> None:
        super().__init__(message)
        self.status, self.retry_after = status, retry_after


def open_document(file: Any, reading: ReadOptions) -> Document:
    """Takes a path, a URL, "-", bytes, a Document or an open file, and unpacks gzip."""
    name, data = _fetch(file, reading)
    reading.check_size(name, size=len(data))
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
            "Give a path, a URL, an open file, a data frame, a list of dicts or a log."
        )
    if file == "-":
        return Document("stdin", _gathered("stdin", _chunks(sys.stdin.buffer), reading))
    if is_url(file):
        return download(str(file), reading)
    path = Path(file).expanduser()
    name = os.fsencode(file).decode(errors="replace")
    try:
        if path.is_file():
            reading.check_size(name, size=path.stat().st_size)
            return Document(name, path.read_bytes())
        with path.open("rb") as pipe:
            return Document(name, _gathered(name, _chunks(pipe), reading))
    except IsADirectoryError:
        raise RatingsError(f"{name} is a folder. Name its files, as in {path / '*.csv'}.") from None
    except OSError as error:
        raise RatingsError(f"Cannot read {name}: {error.strerror}.") from None


def download(url: str, reading: ReadOptions, headers: Mapping[str, str] | None = None) -> Document:
    """The headers go to the URL's own site, and to no other that it redirects to."""
    import httpx

    def add_headers(request: httpx.Request) -> None:
        is_own = _site_of(request.url) == _site_of(httpx.URL(url))
        for header, value in (headers or {}).items():
            request.headers.pop(header, None)
            if is_own:
                request.headers[header] = value

    name = "the URL"
    try:
        name = shown_url(url)
        with (
            httpx.Client(timeout=_TIMEOUT_S, event_hooks={"request": [add_headers]}) as client,
            client.stream("GET", url, follow_redirects=True) as response,
        ):
            if not response.is_success:
                status = f"{response.status_code} {response.reason_phrase}"
                raise RefusedDownloadError(
                    f"Cannot download {name}: the server answered {status}.",
                    response.status_code,
                    response.headers.get("Retry-After", ""),
                )
            return Document(name, _gathered(name, response.iter_bytes(), reading))
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        raise RatingsError(
            f"Cannot download {name}: {str(error) or type(error).__name__}."
        ) from None


def is_url(file: object) -> bool:
    return str(file).lower().startswith(("http://", "https://"))


def shown_url(url: str) -> str:
    """A password or a signed query must not reach messages or the log."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def _site_of(url: "httpx.URL") -> tuple[str, str, int | None]:
    return url.scheme, url.host, url.port


def _chunks(file: IO[Any] | gzip.GzipFile) -> Iterator[bytes]:
    while chunk := file.read(_CHUNK_BYTES):
        yield chunk.encode() if isinstance(chunk, str) else chunk


def _gathered(name: str, chunks: Iterable[bytes], reading: ReadOptions) -> bytes:
    gathered = io.BytesIO()
    for chunk in chunks:
        gathered.write(chunk)
        reading.check_size(name, size=gathered.tell())
    return gathered.getvalue()


def as_utf8(document: Document, reading: ReadOptions) -> Document:
    """The same text in UTF-8, with no byte-order mark."""
    from charset_normalizer import from_bytes

    name, data = document
    # Names are not prose, so how plausible a reading looks must count for nothing.
    text = from_bytes(
        data,
        cp_isolation=[reading.encoding] if reading.encoding else _USUAL_ENCODINGS,
        steps=1,
        chunk_size=1,
        threshold=1e9,
        preemptive_behaviour=False,
    ).best()
    if text is None:
        tried = reading.encoding or "UTF-8, UTF-16 or Windows-1252"
        raise RatingsError(
            f"{name} is not a workbook, Parquet, or text in {tried}. "
            f"If it is text, name its encoding, as in {option('encoding', 'cp1250')}."
        )
    if text.encoding == "cp1252" and not reading.encoding:
        reading.warn(
            f"{name} is not UTF-8, so it was read as Windows-1252. "
            f"If names look wrong, pass {option('encoding')}."
        )
    data = data if text.encoding == "utf_8" else str(text).encode()
    if (at := data.find(b"\0")) >= 0:
        line = data.count(b"\n", 0, at) + 1
        raise RatingsError(
            f"{name} line {line} holds a NUL byte, so the file is damaged or is not text. "
            f"If it is UTF-16 with no byte-order mark, pass {option('encoding', 'utf-16-le')}."
        )
    return Document(name, data.removeprefix(codecs.BOM_UTF8))
