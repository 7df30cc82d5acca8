"""Every failure, as one JSON shape with a fitting status."""

import logging
from typing import Any

from litestar import Request, Response
from litestar.exceptions import HTTPException
from msgspec import Struct

from stream.errors import (
    LogLostError,
    LogUnavailableError,
    PoolFrozenError,
    RatingsError,
    UnknownNameError,
)

_logger = logging.getLogger(__name__)


class Reason(Struct, frozen=True):
    """Why the event at `index` in a post cannot be used."""

    index: int
    reason: str


class Problem(Struct, frozen=True, omit_defaults=True):
    error: str
    rejected: list[Reason] = []


class Refusal(RatingsError):
    def __init__(self, status: int, message: str, rejected: list[Reason] | None = None) -> None:
        super().__init__(message)
        self.status, self.rejected = status, rejected or []


def respond(request: Request[Any, Any, Any], error: Exception) -> Response[Problem]:
    match error:
        case Refusal():
            return Response(Problem(str(error), error.rejected), status_code=error.status)
        case UnknownNameError():
            return Response(Problem(str(error)), status_code=404)
        case LogLostError() | PoolFrozenError():
            return Response(Problem(str(error)), status_code=503)
        case LogUnavailableError():
            return Response(Problem(str(error)), status_code=503, headers={"Retry-After": "1"})
        case RatingsError():
            return Response(Problem(str(error)), status_code=422)
        case HTTPException() if error.status_code < 500:
            faults = error.extra if isinstance(error.extra, list) else []
            detail = "; ".join(f"{f.get('key')}: {f.get('message')}" for f in faults)
            problem = Problem(detail or error.detail)
            return Response(problem, status_code=error.status_code, headers=error.headers)
    _logger.error("%s %s failed", request.method, request.url.path, exc_info=error)
    return Response(Problem("The server failed. Its log has the cause."), status_code=500)
