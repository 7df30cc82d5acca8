"""The OpenAPI document.

Litestar describes paths and parameters. Bodies come from msgspec, which also checks them, by way
of the `body` and `reply` that each route declares.
"""

from importlib.metadata import version
from inspect import cleandoc
from typing import Any

import msgspec
from litestar import Litestar
from litestar.openapi import OpenAPIConfig
from litestar.routes import HTTPRoute

from stream.web.problems import Problem

CONFIG = OpenAPIConfig(
    title="Rating Stream",
    version=version("rating-stream"),
    description="Post match results; read ratings and forecasts, or follow them live.",
)
_JSON = "application/json"


def describe(app: Litestar) -> dict[str, Any]:
    document: dict[str, Any] = msgspec.to_builtins(app.openapi_schema.to_schema())
    operations = [
        (document["paths"][route.path_format][method.lower()], handler)
        for route in app.routes
        if isinstance(route, HTTPRoute)
        for handler in route.route_handlers
        if "reply" in handler.opt
        for method in handler.http_methods
    ]
    declared = [h.opt[key] for *_, h in operations for key in ("body", "reply") if key in h.opt]
    schemas, components = msgspec.json.schema_components(
        [Problem, *declared], ref_template="#/components/schemas/{name}"
    )
    problem, *rest = schemas
    for operation, handler in operations:
        summary, _, details = cleandoc(handler.fn.__doc__ or "").partition("\n\n")
        operation |= {
            "operationId": handler.fn.__name__,
            "summary": summary.rstrip("."),
            "description": " ".join(details.split()),
            "tags": [handler.fn.__module__.rpartition(".")[2]],
        }
        if "body" in handler.opt:
            example = {"example": handler.opt["example"]} if "example" in handler.opt else {}
            content = {handler.opt.get("body_as", _JSON): {"schema": rest.pop(0), **example}}
            operation["requestBody"] = {"required": True, "content": content}
        content = {handler.opt.get("reply_as", _JSON): {"schema": rest.pop(0)}}
        operation["responses"] = {
            str(handler.status_code): {"description": "Success.", "content": content},
            "default": {"description": "A refusal.", "content": {_JSON: {"schema": problem}}},
        }
        if min(handler.paths).startswith("/api/"):
            operation["security"] = [{"token": []}, {}]
    token = {"type": "http", "scheme": "bearer"}
    document["components"] = {"schemas": components, "securitySchemes": {"token": token}}
    # msgspec tells two types of one name apart by their whole module path.
    return dict(
        msgspec.json.decode(msgspec.json.encode(document).replace(b"stream.analysis.", b""))
    )
