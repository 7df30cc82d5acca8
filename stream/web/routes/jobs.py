"""Simulations and valuations, as jobs with progress."""

from functools import partial
from typing import Annotated, TypeVar

import msgspec
from litestar import delete, get, post
from litestar.params import FromQuery, PathParameter, QueryParameter

from stream.errors import RatingsError
from stream.valuation.answer import check_request
from stream.web.job_kinds import SimulationJob, ValuationJob, run_simulation
from stream.web.jobs import Job, Kind, State
from stream.web.limits import MAX_JOB_BYTES
from stream.web.routes.parameters import AnyPool, Posted, Shared
from stream.workers.valuations import answer_in_time

T = TypeVar("T")
JobId = Annotated[str, PathParameter(description="As the job's `id`.")]

_start = partial(post, status_code=202, request_max_body_size=MAX_JOB_BYTES, reply=Job)


@_start("/api/jobs/simulation", body=SimulationJob, example={"knockout": ["Ash", "Birch"]})
async def start_simulation(service: Shared, request: Posted) -> Job:
    """Start a simulation. Its result is what `ratings simulate --format json` prints."""
    job = _decoded(await request.body(), SimulationJob)
    history = await service.run(lambda: service.history(service.pool_called(job.pool)))
    return service.jobs.submit("simulation", job, history, run_simulation)


@_start("/api/jobs/valuation", body=ValuationJob, example={"by": "source"})
async def start_valuation(service: Shared, request: Posted) -> Job:
    """Start a valuation. Its result is what `ratings value --format json` prints."""
    job, history = _decoded(await request.body(), ValuationJob), None
    check_request(job)
    if job.by:
        history = await service.run(lambda: service.history(service.pool_called(job.pool)))
    return service.jobs.submit("valuation", job, history, answer_in_time)


@get("/api/jobs", reply=list[Job])
async def list_jobs(
    service: Shared,
    pool: AnyPool = None,
    kind: FromQuery[Kind | None] = None,
    job_state: Annotated[State | None, QueryParameter(name="state")] = None,
) -> list[Job]:
    """List this server's jobs, newest first, without their results."""
    return [
        msgspec.structs.replace(job, result=None)
        for job in service.jobs.all()
        if pool in (None, job.pool) and kind in (None, job.kind) and job_state in (None, job.state)
    ]


@get("/api/jobs/{job_id:str}", reply=Job)
async def get_job(service: Shared, job_id: JobId) -> Job:
    """Get a job's progress, and its result once it is done."""
    return service.jobs.get(job_id)


@delete("/api/jobs/{job_id:str}", status_code=200, reply=Job)
async def cancel_job(service: Shared, job_id: JobId) -> Job:
    """Cancel a job. One that has ended stays as it is."""
    return service.jobs.cancel(job_id)


def _decoded(body: bytes, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(body or b"{}", type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise RatingsError(f"The job is not valid: {error!s:.300}.") from None


STARTS = [start_simulation, start_valuation]
ROUTES = [list_jobs, get_job, cancel_job]
