"""Describe the API: as OpenAPI, and as a page that needs no script and no network."""

import inspect
import re
from importlib.metadata import version
from typing import Any

from jinja2 import Environment, PackageLoader
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from birdplay.serving.forms import tools
from birdplay.serving.http.bodies import Error
from birdplay.serving.http.routes import ROUTES, Route
from birdplay.session.actions import Mode
from birdplay.settings import MAX_OPEN_EPISODES, MAX_REQUEST_BYTES

_SCHEMAS = "#/components/schemas/"
_ABOUT = (
    "Let your own agent play interactive text-to-SQL tasks. Begin a run, start an episode, and "
    "take actions until it has finished. The run then opens on the Dashboard like any other."
)
_CALLED = {"Tool": "a tool’s name", "ToolForm": "tools", "StepForm": "actions’ replies"}
_ERRORS = {
    "400": "The body is not JSON, or names an unknown field, tool, dataset or task.",
    "401": "The token is missing or wrong.",
    "403": "The request came from a web page, or by a name that is not this computer’s.",
    "404": "There is no such run or episode.",
    "409": "The task is finished in that trial, or the id was used for another request.",
    "413": f"The body is larger than {MAX_REQUEST_BYTES:,} bytes.",
    "429": f"Too many requests, or {MAX_OPEN_EPISODES} episodes are open. See Retry-After.",
    "503": "The database or the user’s model is out of order, or birdplay is stopping. Retry.",
}


def openapi() -> dict[str, Any]:
    models = {each for route in ROUTES for each in (route.body, route.reply, Error) if each}
    ordered = sorted(models, key=lambda each: each.__name__)
    _, schemas = models_json_schema(
        [(each, "validation") for each in ordered], ref_template=f"{_SCHEMAS}{{model}}"
    )
    return {
        "openapi": "3.1.0",
        "info": {"title": "birdplay", "version": version("birdplay"), "description": _ABOUT},
        "security": [{"token": []}],
        "paths": {route.path: {route.method.lower(): _operation(route)} for route in ROUTES},
        "components": {
            "schemas": schemas["$defs"],
            "responses": {status: _reply(why, Error) for status, why in _ERRORS.items()},
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def page(described: dict[str, Any]) -> str:
    schemas = described["components"]["schemas"]

    def kind(schema: dict[str, Any]) -> str:
        """A field's type, in words."""
        if "$ref" in schema:
            name = schema["$ref"].removeprefix(_SCHEMAS)
            return _CALLED.get(name) or kind(schemas[name])
        if "anyOf" in schema:
            return " or ".join(map(kind, schema["anyOf"]))
        if "items" in schema:
            return f"list of {kind(schema['items'])}"
        if "properties" in schema:
            return f"{{{', '.join(schema['properties'])}}}"
        return " | ".join(schema.get("enum", [schema.get("type")]))

    def body_of(part: dict[str, Any]) -> dict[str, Any]:
        reference = part["content"]["application/json"]["schema"]["$ref"]
        return dict(schemas[reference.removeprefix(_SCHEMAS)])

    templates = Environment(loader=PackageLoader("birdplay.serving.http", "."), autoescape=True)
    return templates.get_template("page.html").render(
        api=described, tools=tools(Mode.AGENTIC), kind=kind, body_of=body_of
    )


def _operation(route: Route) -> dict[str, Any]:
    summary, _, description = (inspect.getdoc(route.handler) or "").partition("\n\n")
    replies = {str(route.status): _reply("Done.", route.reply)}
    if route.if_none:
        replies["204"] = {"description": route.if_none}
    operation = {
        "operationId": route.handler.__name__,
        "summary": summary.removesuffix("."),
        "description": " ".join(description.split()),
        "parameters": [
            {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
            for name in re.findall(r"{(\w+)}", route.path)
        ],
        "responses": replies | {e: {"$ref": f"#/components/responses/{e}"} for e in _ERRORS},
    }
    if route.body:
        required = any(each.is_required() for each in route.body.model_fields.values())
        operation["requestBody"] = {"required": required, "content": _content(route.body)}
    return operation


def _reply(description: str, model: type[BaseModel]) -> dict[str, Any]:
    return {"description": description, "content": _content(model)}


def _content(model: type[BaseModel]) -> dict[str, Any]:
    return {"application/json": {"schema": {"$ref": f"{_SCHEMAS}{model.__name__}"}}}
