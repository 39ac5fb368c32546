"""The web server of `birdplay serve`: Streamlit's own, with what spares it work in a class."""

import re
from collections.abc import Mapping
from pathlib import Path

import streamlit as st
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware import Middleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from birdplay.workspace.workspace import shared_workspace
from components.widgets.posted_drafts import draft_route

_LOADING_SECONDS = 1.5
_NAMED_BY_CONTENT = re.compile(r"/component/.*[0-9a-f]{8}(\.chunk)?\.(js|css)$")


def run(script: Path, config: Mapping[str, object]) -> None:
    middleware = [Middleware(_cached_editor), Middleware(_pages_first)]
    st.App(script, routes=[draft_route()], middleware=middleware).run(config=config)


def _pages_first(app: ASGIApp) -> ASGIApp:
    """Explaining runs in the background, and would slow a browser that is loading the app."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and "text/html" in Headers(scope=scope).get("accept", ""):
            shared_workspace().explanations.pause(_LOADING_SECONDS)
        await app(scope, receive, send)

    return serve


def _cached_editor(app: ASGIApp) -> ASGIApp:
    """Streamlit gives a component's files no lifetime, so each session would fetch 1 MB anew."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_cached(message: Message) -> None:
            if message.get("status") == 200:
                MutableHeaders(scope=message)["Cache-Control"] = "max-age=31536000, immutable"
            await send(message)

        lasting = _NAMED_BY_CONTENT.search(scope.get("path", ""))
        await app(scope, receive, send_cached if lasting else send)

    return serve
