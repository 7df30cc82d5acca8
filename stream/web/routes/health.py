"""What an orchestrator and Prometheus ask."""

from litestar import Response, get
from msgspec import Struct
from prometheus_client import Gauge

from stream.errors import LogUnavailableError
from stream.web.routes.parameters import Shared
from stream.workers import metrics

_STREAMS = Gauge("ratings_open_streams", "Event streams that are open.")
_JOBS = Gauge("ratings_open_jobs", "Jobs that are waiting or running.")


class Status(Struct, frozen=True):
    status: str


@get("/health", reply=Status)
async def health() -> Status:
    """Check that the process answers."""
    return Status("ok")


@get("/ready", reply=Status)
async def ready(service: Shared) -> Status:
    """Check that the server is following its log. The status is 503 if not."""
    if service.trouble:
        raise LogUnavailableError(service.trouble)
    await service.check_log()
    return Status("ready")


@get("/metrics", reply=str, reply_as="text/plain")
async def prometheus(service: Shared) -> Response[bytes]:
    """Get Prometheus metrics."""

    def measure() -> bytes:
        with service.follower.reading():
            metrics.set_recent_log_loss([metrics.recent_log_losses(service.follower.ledger)])
        metrics.FROZEN_POOLS.set(len(service.follower.frozen))
        _STREAMS.set(service.feed.clients)
        _JOBS.set(sum(job.state in ("waiting", "running") for job in service.jobs.all()))
        return metrics.exposition()

    return Response(await service.run(measure), headers={"Content-Type": metrics.CONTENT_TYPE})


ROUTES = [health, ready, prometheus]
