"""Listening, and stopping promptly."""

import asyncio
import gc
import ipaddress
import socket
import sys
from collections.abc import Callable

import uvicorn

from stream.errors import RatingsError, option
from stream.web.app import build_app
from stream.web.guard import Access
from stream.web.limits import MAX_STREAMS
from stream.web.service import Service
from stream.workers import metrics
from stream.workers.follower import EmbeddedRater, Follower
from stream.workers.warm_up import warm_up

_GRACE_S = 2


def bind(host: str, port: int, access: Access) -> socket.socket:
    """Take the address, without listening yet."""
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(host, port, 0, socket.SOCK_STREAM)[
            0
        ]
        if not access.token and not ipaddress.ip_address(address[0]).is_loopback:
            raise RatingsError(
                f"Other machines can reach {host}, so its requests need a token. "
                f"Set RATINGS_TOKEN to a long random text, or leave {option('host')} at 127.0.0.1."
            )
        bound = socket.socket(family, kind, protocol)
        bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        bound.bind(address)
    except OSError as error:
        raise RatingsError(
            f"Cannot listen on {host} port {port}: {error.strerror}. "
            f"See {option('host')} and {option('port')}."
        ) from None
    return bound


def tune_process() -> None:
    """For a process that does nothing but serve."""
    gc.freeze()
    # Requests should not wait 5 ms at a time for a thread that is rating a batch.
    sys.setswitchinterval(0.0005)
    if sys.platform != "win32":
        import resource

        # Each stream holds a socket, and systems start a process with as few as 256.
        allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 2 * MAX_STREAMS if most == resource.RLIM_INFINITY else min(2 * MAX_STREAMS, most)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, wanted), most))


def address_of(bound: socket.socket) -> str:
    host, port = bound.getsockname()[:2]
    host = "localhost" if ipaddress.ip_address(host).is_unspecified else host
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class Server(uvicorn.Server):
    """`run([bound])` serves until a signal comes, or `should_exit` is set."""

    def __init__(self, follower: Follower, access: Access, on_ready: Callable[[], None]) -> None:
        warm_up()
        if isinstance(follower, EmbeddedRater):
            follower.on_rated = metrics.count
        follower.catch_up()
        self._follower, self._access, self._on_ready = follower, access, on_ready
        config = uvicorn.Config(
            self._build,
            factory=True,
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=_GRACE_S + 1,
        )
        super().__init__(config)

    def _build(self) -> object:
        self.service = Service(self._follower)
        return build_app(self.service, self._access)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._on_ready()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self.service.feed.close()  # An event stream would never finish by itself.
        asyncio.get_running_loop().call_later(_GRACE_S, self._drop_connections)
        await super().shutdown(sockets)
        self.service.close()

    def _drop_connections(self) -> None:
        """A client that has stopped reading would keep its stream from ending."""
        for connection in list(self.server_state.connections):
            connection.transport.abort()
