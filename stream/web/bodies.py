"""The bodies of posts that are arriving, or waiting for their turn to be written."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from io import BytesIO
from typing import Any

from litestar import Request

from stream.web import limits
from stream.web.problems import Refusal


class Bodies:
    """Used on the event loop. Each post has its own limit; this bounds them all together."""

    def __init__(self) -> None:
        self._held = 0

    @asynccontextmanager
    async def received(self, request: Request[Any, Any, Any]) -> AsyncIterator[BytesIO]:
        """The body is freed when the block ends, whatever still refers to the request."""
        size = 0
        try:
            with BytesIO() as body:
                async for chunk in request.stream():
                    size += body.write(chunk)
                    self._held += len(chunk)
                    if self._held > limits.MAX_WAITING_BYTES:
                        raise Refusal(429, "Too many large posts are waiting. Try again later.")
                yield body
        finally:
            self._held -= size
