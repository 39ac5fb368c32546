"""Save an editor's draft from a plain request, which costs far less than any rerun."""

import secrets
import threading
from collections.abc import Callable
from weakref import WeakValueDictionary

from pydantic import BaseModel, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from birdplay.errors import BirdplayError

_LONGEST_BYTES = 1 << 20
"""A longer draft goes with a rerun, as does any other that is refused here."""
_savers: WeakValueDictionary[str, "DraftSaver"] = WeakValueDictionary()
_served = threading.Event()


class _Draft(BaseModel):
    sql: str
    at: float


class DraftSaver:
    """It belongs to one editor in one tab, and its secret address lasts as long as that tab."""

    def __init__(self, save: Callable[[str], None]) -> None:
        self._save, self._lock, self._latest = save, threading.Lock(), 0.0
        _savers[token := secrets.token_urlsafe()] = self
        self.address = f"drafts/{token}" if _served.is_set() else None
        """None under `streamlit run`, whose server has no such route."""

    def save(self, sql: str, at: float) -> None:
        """A request and a rerun can overtake each other, so the browser's time decides."""
        with self._lock:
            if at >= self._latest:
                self._save(sql)
                self._latest = at


def draft_route() -> Route:
    _served.set()
    return Route("/drafts/{token}", _receive, methods=["POST"])


async def _receive(request: Request) -> Response:
    if not (saver := _savers.get(request.path_params["token"])):
        return Response(status_code=404)
    if int(request.headers.get("content-length", _LONGEST_BYTES)) >= _LONGEST_BYTES:
        return Response(status_code=413)
    try:
        draft = _Draft.model_validate_json(await request.body())
        await run_in_threadpool(saver.save, draft.sql, draft.at)
    except (ValidationError, BirdplayError):
        return Response(status_code=400)
    return Response(status_code=204)
