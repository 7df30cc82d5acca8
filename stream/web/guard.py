"""Who may ask: the checks that come before any route."""

import hmac
import ipaddress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import msgspec

from stream.errors import worded
from stream.web.problems import Problem, as_parameter

_READING = ("GET", "HEAD", "OPTIONS")
_POLICY = b"default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
_HEADERS = [(b"content-security-policy", _POLICY), (b"x-content-type-options", b"nosniff")]


@dataclass(frozen=True)
class Access:
    token: str | None = None
    hosts: frozenset[str] = frozenset()
    """The names, beside localhost and any IP address, by which the server may be called."""

    def refusal(self, method: str, headers: dict[bytes, bytes]) -> tuple[int, str] | None:
        host = headers.get(b"host", b"localhost").decode("latin-1").lower()
        if not self._answers_to(host):
            return 403, f"This server does not answer to {host[:200]!r}. See --allow-host."
        if method in _READING:
            return None
        if _is_cross_origin(host, headers):
            return 403, "A page from another origin cannot write or start jobs."
        if self.token and not self._bears_token(headers):
            return 401, "Writes and jobs need the header `Authorization: Bearer TOKEN`."
        return None

    def _answers_to(self, host: str) -> bool:
        # A page that points its own name at this address (DNS rebinding) still sends that name.
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if name != "localhost" and name not in self.hosts:
                ipaddress.ip_address(name)
        except ValueError:
            return False
        return True

    def _bears_token(self, headers: dict[bytes, bytes]) -> bool:
        scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
        expected = (self.token or "").encode()
        return scheme.lower() == b"bearer" and hmac.compare_digest(given.strip(), expected)


def _is_cross_origin(host: str, headers: dict[bytes, bytes]) -> bool:
    if site := headers.get(b"sec-fetch-site"):
        return site not in (b"same-origin", b"none")
    origin = headers.get(b"origin")
    return origin is not None and origin.decode("latin-1").lower().partition("://")[2] != host


class Guard:
    """Wraps the whole application, so that no path is left out."""

    def __init__(self, app: Any, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        async def send_with_headers(message: Any) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        is_request = scope["type"] == "http"
        refusal = is_request and self._access.refusal(scope["method"], dict(scope["headers"]))
        if not refusal:
            with worded(as_parameter):
                await self._app(scope, receive, send_with_headers)
            return
        status, message = refusal
        headers = [(b"content-type", b"application/json")]
        if status == 401:
            headers.append((b"www-authenticate", b"Bearer"))
        await send_with_headers(
            {"type": "http.response.start", "status": status, "headers": headers}
        )
        await send({"type": "http.response.body", "body": msgspec.json.encode(Problem(message))})
