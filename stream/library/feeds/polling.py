"""Publishing what a URL serves, again and again."""

import os
import re
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from email.utils import mktime_tz, parsedate_tz
from hashlib import sha256
from typing import Any

from stream.errors import LogLostError, LogUnavailableError, RatingsError, option
from stream.events.limits import MAX_NAME_LENGTH
from stream.files.formats.opening import Document, RefusedDownloadError, download, is_url, shown_url
from stream.files.options import ReadOptions, warn_user
from stream.library.writing.publishing import Published, publish
from stream.library.writing.writers import Target, opened
from stream.log.connect import DEFAULT_LOG, DEFAULT_PREFIX
from stream.workers.follower import Follower, writer_for

_HEADER_PREFIX = "RATINGS_HEADER_"
_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3_600, "d": 86_400}
_SHORTEST_S, _LONGEST_S = 0.01, 7 * 86_400
_LONGEST_BACKOFF_S = 300.0
_LONGEST_RETRY_AFTER_S = 86_400.0
_WILL_NOT_PASS = (400, 401, 403, 404, 405, 410)
_SHORTEST_SECRET = 6


def poll(
    url: str,
    log: Target = DEFAULT_LOG,
    *,
    every: float | str = 60,
    headers: Mapping[str, str] | None = None,
    stop: threading.Event | None = None,
    prefix: str = DEFAULT_PREFIX,
    **options: Any,
) -> Iterator[Published]:
    """`publish` a URL `every` so many seconds, and yield what was done each time that it changes.

    `options` are those of `publish`, and `source` is the URL's host and path unless given. The
    `headers` default to the RATINGS_HEADER_* variables. A failure goes to `warn` and is tried
    again, unless the first request is refused outright or the log is lost. Set `stop` to end it.
    """
    interval_s, stop = _seconds_in(every), stop or threading.Event()
    with _Feed(url, log, prefix, headers, options) as feed:
        failures = 0
        while not stop.is_set():
            started = time.monotonic()
            try:
                published = feed.publish_news()
            except RatingsError as error:
                if feed.is_hopeless(error):
                    error.args = (feed.without_secrets(str(error)),)
                    raise
                wait_s = _wait_after(error, interval_s, failures)
                feed.warn(f"{error} Trying again in {round(wait_s, 2):,g} s.")
                failures += 1
            else:
                if published:
                    yield published
                failures, wait_s = 0, started + interval_s - time.monotonic()
            stop.wait(wait_s)


def with_headers(files: Sequence[str]) -> Sequence[str | Document]:
    """For publishing once. One URL is fetched with the RATINGS_HEADER_* variables."""
    if not any(map(is_url, files)) or not (headers := _headers_in_environment()):
        return files
    if files[1:]:
        raise RatingsError(f"{_HEADER_PREFIX}* is set, so publish one URL at a time.")
    return [download(files[0], ReadOptions(), headers)]


def _headers_in_environment() -> dict[str, str]:
    """RATINGS_HEADER_X_API_KEY gives the header X-API-KEY."""
    return _checked(
        {
            name.removeprefix(_HEADER_PREFIX).replace("_", "-"): value
            for name, value in os.environ.items()
            if name.startswith(_HEADER_PREFIX)
        }
    )


def _checked(headers: Mapping[str, str]) -> dict[str, str]:
    """The HTTP client's own refusal would quote the value."""
    for name, value in headers.items():
        if not (
            re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII)
            and re.fullmatch(r"[ -~]*", value.strip())
        ):
            raise RatingsError(f'The header "{name:.40}" has a character that HTTP does not allow.')
    return {name: value.strip() for name, value in headers.items()}


class _Feed(ExitStack):
    """Keeps the log open, so that each poll reads only what was appended since the last."""

    def __init__(
        self,
        url: str,
        log: Target,
        prefix: str,
        headers: Mapping[str, str] | None,
        options: dict[str, Any],
    ) -> None:
        super().__init__()
        if not isinstance(url, str) or not is_url(url):
            raise RatingsError(f"{option('every')} polls one http:// or https:// URL.")
        self._url, self._log, self._prefix = url, log, prefix
        self._headers = _headers_in_environment() if headers is None else _checked(headers)
        self._warn = options.pop("warn", warn_user)
        self._options = options
        self._digest, self._warned = b"", set[str]()
        self._has_answered = False
        # With no rows, this checks the options alone.
        publish(b"date,home,away,result\n", ":memory:", **options | _QUIET)
        try:
            options["source"] = options.get("source") or _source_of(url)
        except ValueError:
            raise RatingsError("The URL is not valid.") from None

    def publish_news(self) -> Published | None:
        document = download(self._url, ReadOptions(), self._headers)
        self._has_answered = True
        if (digest := sha256(document.data).digest()) == self._digest:
            return None
        warnings: list[str] = []
        published = self._publish(document, warn=warnings.append)
        for warning in warnings:
            if warning not in self._warned:
                self.warn(warning)
        self._digest, self._warned = digest, set(warnings)
        self._options["report"] = None
        return published

    def _publish(self, document: Document, **more: Any) -> Published:
        if not isinstance(self._log, Follower):
            self._log = writer_for(self.enter_context(opened(self._log, self._prefix, create=True)))
        options = self._options | more
        if options.get("replace"):
            trial = publish(document, self._log, **options | _QUIET | _DRY_RUN)
            if trial.voided and not (
                trial.new + trial.unchanged + trial.corrected + trial.fixtures
            ):
                raise RatingsError(f"{document.name} lists no matches, so nothing was voided.")
        return publish(document, self._log, repeats=False, **options)

    def is_hopeless(self, error: RatingsError) -> bool:
        if isinstance(error, RefusedDownloadError):
            return error.status in _WILL_NOT_PASS and not self._has_answered
        is_unusable = self._has_answered and not isinstance(self._log, Follower)
        return isinstance(error, LogLostError) or (
            is_unusable and not isinstance(error, LogUnavailableError)
        )

    def warn(self, message: str) -> None:
        self._warn(self.without_secrets(message))

    def without_secrets(self, message: str) -> str:
        """A server may repeat a key in its reply, and an error may quote the reply."""
        for value in self._headers.values():
            for secret in (value, *value.split()[1:]):
                message = (
                    message.replace(secret, "…") if secret[_SHORTEST_SECRET - 1 :] else message
                )
        return message


_QUIET: dict[str, Any] = {"warn": lambda _: None, "report": None}
_DRY_RUN: dict[str, Any] = {"dry_run": True}


def _source_of(url: str) -> str:
    return shown_url(url).partition("://")[2][: MAX_NAME_LENGTH - 20]


def _seconds_in(every: float | str) -> float:
    found = re.fullmatch(r"\s*([0-9]*\.?[0-9]+)\s*([smhd]?)\s*", str(every))
    seconds = float(found[1]) * _SECONDS[found[2]] if found else 0
    if not _SHORTEST_S <= seconds <= _LONGEST_S:
        raise RatingsError(
            f'{option("every")} is "{every!s:.40}". Give a time such as 60s, 5m or 1h, up to 7d.'
        )
    return seconds


def _wait_after(error: RatingsError, interval_s: float, failures: int) -> float:
    """Doubles with each failure in a row, and is never less than the server asked for."""
    wait_s = max(interval_s, min(interval_s * 2.0 ** min(failures, 20), _LONGEST_BACKOFF_S))
    asked, asked_s = error.retry_after if isinstance(error, RefusedDownloadError) else "", 0.0
    with suppress(ValueError, OverflowError):
        date = parsedate_tz(asked)
        asked_s = mktime_tz(date) - time.time() if date else float(asked)
    return max(wait_s, min(asked_s, _LONGEST_RETRY_AFTER_S))
