"""The requests that start jobs, and what the job process runs for each."""

from typing import Annotated

import msgspec
from msgspec import Meta, Struct, field

from stream.analysis.simulation.answer import Simulation
from stream.analysis.simulation.simulate import DEFAULT_RUNS
from stream.analysis.simulation.spec import MAX_TEAMS
from stream.analysis.simulation.tournament import Tournament
from stream.events.inputs import Name, Time
from stream.events.limits import MAX_COUNTER
from stream.events.valuations import ValuationRequest
from stream.ledger.history import History
from stream.library.simulate import simulate
from stream.web import limits
from stream.web.jobs import Progress


class SimulationJob(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The rest of the season, a `knockout` or a `tournament`, as in `ratings simulate`."""

    pool: Name | None = None
    runs: Annotated[int, Meta(ge=1, le=limits.MAX_RUNS)] = DEFAULT_RUNS
    seed: Annotated[int, Meta(ge=0, le=MAX_COUNTER)] = 0
    model: Name | None = None
    knockout: Annotated[list[Name], Meta(max_length=MAX_TEAMS)] | None = None
    seeded: bool = False
    tournament: Tournament | None = None
    update: bool = False
    start: Time | None = field(default=None, name="from")
    as_of: Time | None = None
    competition: Name | None = None
    league: Name | None = None
    legs: int | list[int] | None = None
    best_of: int | list[int] | None = None
    away_goals: bool = False
    neutral: bool = False
    meetings: int | None = None
    points: list[float] | None = None
    tie_breaks: list[Name] | None = None
    adjustments: dict[Name, float] | None = None


class ValuationJob(ValuationRequest, frozen=True, kw_only=True, tag=False):
    """A `valuation-request` event, which here needs no `type` or `request_id`."""

    request_id: Name = "http"
    time_limit_s: Annotated[float, Meta(gt=0, le=limits.JOB_TIMEOUT_S / 2)] | None = None


def run_simulation(job: SimulationJob, history: History, progress: Progress) -> Simulation:
    options = msgspec.structs.asdict(job) | {"tournament": msgspec.to_builtins(job.tournament)}
    return simulate(history, progress=lambda done, runs: progress(done / runs), **options)
