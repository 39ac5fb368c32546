"""The API as an ASGI app: read each body, call its route, and put every error into JSON."""

import json
import logging
from functools import partial

from pydantic import BaseModel, ValidationError
from starlette import routing
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.types import ASGIApp

from birdplay.errors import (
    CancelledError,
    ConflictError,
    InputError,
    ServerError,
    did_you_mean,
)
from birdplay.serving.gate import Gate, refusal
from birdplay.serving.http.description import openapi, page
from birdplay.serving.http.routes import ROUTES, Api, Route
from birdplay.tasks.textfiles import explain
from birdplay.workspace.episodes.errors import BusyError, TakenError, UnknownError
from birdplay.workspace.episodes.service import Episodes

_log = logging.getLogger(__name__)

_STATUSES: dict[type, int] = {
    UnknownError: 404,
    TakenError: 409,
    ConflictError: 409,
    BusyError: 429,
    InputError: 400,
    ServerError: 503,
    CancelledError: 503,
}
_RETRY_SECONDS = "5"
_FAULT = "birdplay failed on this request, by a fault of its own. Its terminal says more."


def api_app(episodes: Episodes, token: str, *, host: str, rate: float) -> ASGIApp:
    api, described = Api(episodes), openapi()
    only_styles = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'"}
    shown = HTMLResponse(page(described), headers=only_styles)
    public = {"/": shown, "/docs": shown, "/openapi.json": JSONResponse(described)}
    routes = [
        *(routing.Route(e.path, partial(_answer, api, e), methods=[e.method]) for e in ROUTES),
        *(routing.Route(path, reply, methods=["GET"]) for path, reply in public.items()),
    ]
    app = Starlette(routes=routes, exception_handlers={HTTPException: _no_route})
    return Gate(app, token, host=host, rate=rate, public=public)


async def _answer(api: Api, route: Route, request: Request) -> Response:
    try:
        body = {"body": _read(route.body, await request.body())} if route.body else {}
        reply = await route.handler(api, **request.path_params, **body)
    except Exception as error:
        status = next((_STATUSES[each] for each in type(error).__mro__ if each in _STATUSES), None)
        if status is None:  # Its message was not written for an agent, and may quote the gold.
            _log.exception("A request to %s failed.", route.path)
            return refusal(500, _FAULT)
        later = {"Retry-After": _RETRY_SECONDS} if status in (429, 503) else None
        return refusal(status, str(error), later)
    if reply is None:
        return Response(status_code=204)
    return Response(reply.model_dump_json(), route.status, media_type="application/json")


def _read(model: type[BaseModel], body: bytes) -> BaseModel:
    try:
        fields = json.loads(body) if body.strip() else {}
    except (ValueError, RecursionError) as error:
        raise InputError(f"The body is not JSON: {error}.") from None
    if not isinstance(fields, dict):
        raise InputError("The body must be a JSON object.")
    if unknown := fields.keys() - model.model_fields:
        name, known = min(unknown), list(model.model_fields)
        hint = did_you_mean(name, known) or f" The fields are {', '.join(known)}."
        raise InputError(f"There is no field {name}.{hint}")
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise InputError(f"The body is wrong: {explain(error)}") from None


async def _no_route(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    problem = f"There is no request {request.method} {request.url.path}. See /docs for the list."
    return refusal(error.status_code, problem, dict(error.headers or {}))
