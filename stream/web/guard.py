"""Who may ask: the checks that come before any route."""

import hmac
import ipaddress
import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qs, urlsplit

import msgspec

from stream.errors import RatingsError, worded
from stream.web.problems import Problem
from stream.web.wording import wording_for

Headers = dict[bytes, bytes]

_READING = ("GET", "HEAD", "OPTIONS")
# What is not listed needs the token, however its path is spelt.
_OPEN_PATHS = ("/", "/docs", "/openapi.json", "/health", "/ready", "/metrics")
_ONE_JOB = re.compile(r"/api/jobs/[0-9a-f]+")
_POLICY = b"default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
_HEADERS = [(b"content-security-policy", _POLICY), (b"x-content-type-options", b"nosniff")]
_PREFLIGHT = [
    (b"access-control-allow-headers", b"authorization, last-event-id, cache-control"),
    (b"access-control-max-age", b"600"),
]


def origin_of(site: str) -> str:
    """As a browser sends it."""
    found = re.fullmatch(r"(https?)://([\w.-]+|\[[\da-f:]+\])(:\d+)?/?", site.lower(), re.ASCII)
    if not found:
        raise RatingsError(f'"{site}" is not an origin. Write it as in https://news.example.')
    scheme, host, port = found.groups("")
    is_usual = (scheme, port) in (("http", ":80"), ("https", ":443"))
    return f"{scheme}://{host}{'' if is_usual else port}"


@dataclass(frozen=True)
class Access:
    token: str | None = None
    hosts: frozenset[str] = frozenset()
    """The names, beside localhost and any IP address, by which the server may be called."""
    public: bool = False
    """Whether reads need no token, but for those of rejected events and valuations."""
    origins: frozenset[str] = frozenset()
    """The other sites whose pages may read."""

    def refusal(self, scope: Any, headers: Headers) -> tuple[int, str] | None:
        host = headers.get(b"host", b"localhost").decode("latin-1").lower()
        if not self._answers_to(host):
            return 403, f"This server does not answer to {host[:200]!r}. See RATINGS_ALLOW_HOST."
        is_read = scope["method"] in _READING
        if not is_read and _is_cross_origin(host, headers):
            return 403, "A page from another origin cannot write or start jobs."
        if not self.token or self._is_token(_bearer(headers)):
            return None
        if is_read and self._may_read(scope["path"], scope["query_string"].decode("latin-1")):
            return None
        return 401, "This needs the server's token, in the header `Authorization: Bearer TOKEN`."

    def _may_read(self, path: str, query_string: str) -> bool:
        if path in _OPEN_PATHS or path.startswith("/static/"):
            return True
        query = parse_qs(query_string)
        # A browser's EventSource cannot set a header.
        if path == "/api/stream" and self._is_token(query.get("access_token", [""])[0].encode()):
            return True
        return self.public and not _is_private(path, query)

    def _answers_to(self, host: str) -> bool:
        # A page that points its own name at this address (DNS rebinding) still sends that name.
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if name != "localhost" and name not in self.hosts:
                ipaddress.ip_address(name)
        except ValueError:
            return False
        return True

    def _is_token(self, given: bytes) -> bool:
        return hmac.compare_digest(given, (self.token or "").encode())


def _is_private(path: str, query: dict[str, list[str]]) -> bool:
    """Rejected events and valuations quote what was sent, such as a feed's bytes or a budget.

    A job's id cannot be guessed, so it is the list that must be kept from the public.
    """
    if "jobs" in path:
        return not _ONE_JOB.fullmatch(path) and query.get("kind") != ["simulation"]
    return any("rejected" in text for text in (path, *query.get("topic", ())))


def _bearer(headers: Headers) -> bytes:
    scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
    return given.strip() if scheme.lower() == b"bearer" else b""


def _is_cross_origin(host: str, headers: Headers) -> bool:
    if site := headers.get(b"sec-fetch-site"):
        return site not in (b"same-origin", b"none")
    origin = headers.get(b"origin")
    return origin is not None and origin.decode("latin-1").lower().partition("://")[2] != host


class Guard:
    """Wraps the whole application, so that no path is left out."""

    def __init__(self, app: Any, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        headers, method = dict(scope["headers"]), scope["method"]
        added = [*_HEADERS, (b"vary", b"origin")] if self._access.origins else [*_HEADERS]
        origin = headers.get(b"origin", b"")
        is_invited = method in _READING and origin.decode("latin-1") in self._access.origins
        if is_invited:
            added.append((b"access-control-allow-origin", origin))

        async def reply(message: Any) -> None:
            if message["type"] == "http.response.start":
                await send(message | {"headers": [*message["headers"], *added]})
                if method == "HEAD":  # Ended here, as an event stream's body never would be.
                    await send({"type": "http.response.body"})
            elif method != "HEAD":
                await send(message)

        if is_invited and method == "OPTIONS":
            await _answer(reply, 204, _PREFLIGHT)
        elif refusal := self._access.refusal(scope, headers):
            status, message = refusal
            own = [(b"content-type", b"application/json")]
            own += [(b"www-authenticate", b"Bearer")] if status == 401 else []
            await _answer(reply, status, own, msgspec.json.encode(Problem(message)))
        else:
            with worded(wording_for(headers)):
                as_get = scope | {"method": "GET"} if method == "HEAD" else scope
                await self._app(as_get, receive, reply)


async def _answer(
    send: Any, status: int, headers: list[tuple[bytes, bytes]], body: bytes = b""
) -> None:
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
