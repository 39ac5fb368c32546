"""The web server of `birdplay serve`: Streamlit's own, with what spares it work in a class."""

import re
from collections.abc import Mapping
from pathlib import Path

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from components.widgets.posted_drafts import draft_route

_NAMED_BY_CONTENT = re.compile(r"/component/.*[0-9a-f]{8}(\.chunk)?\.(js|css)$")


def run(script: Path, config: Mapping[str, object]) -> None:
    st.App(script, routes=[draft_route()], middleware=[Middleware(_cached_editor)]).run(
        config=config
    )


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
