"""A worker's health, readiness and metrics over HTTP. It opens no port unless asked."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from stream.errors import RatingsError
from stream.workers import metrics


@dataclass
class Health:
    is_ready: Callable[[], bool] = bool
    """The worker is in its group, and has restored its partitions."""
    faults: Callable[[], list[str]] = list
    """What needs a person. A restart would not mend these."""

    def serve(self, host: str, port: int) -> None:
        health = self
        metrics.NOT_READY.set_function(lambda: not self.is_ready())

        class Handler(BaseHTTPRequestHandler):
            timeout = 10

            def do_GET(self) -> None:
                status, body = health._answer(self.path.partition("?")[0])
                self.send_response(status)
                self.send_header("Content-Type", metrics.CONTENT_TYPE)
                self.send_header("X-Content-Type-Options", "nosniff")
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, format: str, *args: object) -> None:
                """Probes would fill the log."""

        try:
            server = ThreadingHTTPServer((host, port), Handler)
        except OSError as error:
            raise RatingsError(f"Cannot listen on {host}:{port}: {error.strerror}.") from None
        threading.Thread(target=server.serve_forever, name="health", daemon=True).start()

    def _answer(self, path: str) -> tuple[HTTPStatus, bytes]:
        match path:
            case "/metrics":
                return HTTPStatus.OK, metrics.exposition()
            case "/health" if faults := self.faults():
                return HTTPStatus.SERVICE_UNAVAILABLE, "\n".join([*faults, ""]).encode()
            case "/ready" if not self.is_ready():
                return HTTPStatus.SERVICE_UNAVAILABLE, b"not ready\n"
            case "/live" | "/health" | "/ready":
                return HTTPStatus.OK, b"ok\n"
        return HTTPStatus.NOT_FOUND, b"Try /metrics, /health, /ready or /live.\n"
