"""Read the actions of the paper's harness, which are calls written as text."""

import ast
import contextlib
import re
import warnings
from typing import Any

from birdplay.session.actions import ARGUMENTS, Tool
from birdplay.session.events import Route

TOOLS = {tool.value: tool for tool in Tool} | {
    "ask": Tool.ASK_USER,
    "execute": Tool.EXECUTE_SQL,
    "submit": Tool.SUBMIT_SQL,
}
_CALL = re.compile(r"\s*(\w+)\s*(?:\((.*)\))?\s*", re.DOTALL)
_QUOTED = re.compile(r"""\s*("{3}|'{3}|["'])(.*)\1\s*""", re.DOTALL)
_ROUTES = {"labeled": Route.AMB, "unlabeled": Route.LOC, "unanswerable": Route.UNA}
_ROUTE = re.compile(rf"\b({'|'.join(_ROUTES)})\((.*)\)", re.DOTALL)


def route_of(text: str) -> dict[str, Any]:
    """A turn's route and subject, from the user simulator's action, such as `labeled("top")`."""
    if not (found := _ROUTE.search(text)):
        return {}
    return {"route": _ROUTES[found[1]], "subject": found[2].strip().strip("\"'")}


def action_of(text: str) -> tuple[str, dict[str, str]]:
    """Its tool and arguments. A model wrote it, so its quotes need not be Python's."""
    call = _CALL.fullmatch(text)
    if not call or call[1].lower() not in TOOLS:
        return "unknown", {"action": text}
    tool, inner = TOOLS[call[1].lower()], call[2] or ""
    names = ARGUMENTS.get(tool, ())
    inner = re.sub(rf"^\s*(?:{'|'.join(names)})\s*=\s*(?=[\"'])", "", inner) if names else ""
    if len(names) != 1:
        return tool.value, dict(
            zip(names, re.findall(r"""["']([^"']*)["']""", inner), strict=False)
        )
    if not (quoted := _QUOTED.fullmatch(inner)):
        return tool.value, {names[0]: inner.strip()}
    # With its own quote inside, Python would join the pieces and lose that quote.
    if not re.search(rf"(?<!\\){quoted[1]}", quoted[2]):
        with contextlib.suppress(ValueError, SyntaxError), warnings.catch_warnings(action="ignore"):
            value: str = ast.literal_eval(inner.strip())
            value.encode()
            return tool.value, {names[0]: value}
    return tool.value, {names[0]: quoted[2]}
