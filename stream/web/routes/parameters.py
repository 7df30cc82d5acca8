"""Parameters that several routes take."""

from collections.abc import Callable
from typing import Annotated, Any, TypeAlias

from litestar import Request, Response
from litestar.di import NamedDependency
from litestar.params import QueryParameter, SkipValidation

from stream.errors import UnknownNameError
from stream.events.limits import MAX_COUNTER, MAX_NAME_LENGTH
from stream.library.dates import end_of
from stream.models.settings import Settings
from stream.web.answers.refits import Selection
from stream.web.limits import MAX_PAGE
from stream.web.problems import Refusal
from stream.web.service import Service


def named(description: str, name: str | None = None) -> QueryParameter:
    return QueryParameter(name=name, description=description, max_length=MAX_NAME_LENGTH)


Shared: TypeAlias = NamedDependency[SkipValidation[Service]]
Posted: TypeAlias = Request[Any, Any, Any]
Json: TypeAlias = Response[bytes]

Pool = Annotated[str | None, named("The only pool, or else `default`, if left out.")]
AnyPool = Annotated[str | None, named("Only this pool.")]
Team = Annotated[str, named("A team's name, or an alias of it.")]
AnyTeam = Annotated[str | None, named("Only this team.")]
Model = Annotated[str | None, named("One of the pool's models.")]
AsOf = Annotated[str | None, named("A date, which is included, or a time.")]
Search = Annotated[
    str | None, named("Only teams whose names hold this text, in any case or accents.")
]
Where = Annotated[
    list[str] | None,
    QueryParameter(max_items=100, description="Only results with this label, as LABEL=TEXT."),
]
MinOffset = Annotated[
    int | None,
    QueryParameter(ge=0, le=MAX_COUNTER, description="Wait until this offset is reflected."),
]
AllowFuture = Annotated[bool, QueryParameter(description="Take results dated over a year ahead.")]
Start = Annotated[int, QueryParameter(ge=0, le=MAX_COUNTER, description="How many rows to skip.")]
Limit = Annotated[int, QueryParameter(ge=1, le=MAX_PAGE, description="The most rows to give.")]


def model_in(settings: Settings, name: str | None, *, fits: bool = False) -> str:
    """The named model, or the pool's first. A route that `fits` can serve `bradley-terry`."""
    names = settings.names if fits else list(settings)
    if name is not None and name not in names:
        kind = "streamed model" if name in settings.names else "model"
        raise UnknownNameError(f"{kind} in this pool called", name, names)
    return name or names[0]


def selection_of(where: list[str] | None, as_of: str | None) -> Selection:
    return Selection(tuple(where or ()), None if as_of is None else end_of(as_of))


def known_parameters(api: dict[str, Any]) -> Callable[[Any, Any], None]:
    """A guard, from the OpenAPI document. An ignored `asof` would give a wrong answer."""
    schemas = {
        operation["operationId"]: {
            parameter["name"]: parameter["schema"]
            for parameter in operation.get("parameters", ())
            if parameter["in"] == "query"
        }
        for path, operations in api["paths"].items()
        if path.startswith("/api/")
        for operation in operations.values()
    }

    def guard(request: Any, handler: Any) -> None:
        if (known := schemas.get(handler.fn.__name__)) is None:
            return
        for name, values in request.query_params.dict().items():
            if name not in known:
                reason = UnknownNameError("parameter", name, known)
                raise Refusal(400, str(reason) if known else "This route takes no parameters.")
            if len(values) > 1 and not _is_list(known[name]):
                raise Refusal(400, f"`{name}` is given {len(values)} times. Give it once.")

    return guard


def _is_list(schema: dict[str, Any]) -> bool:
    return any(choice.get("type") == "array" for choice in schema.get("oneOf", [schema]))
