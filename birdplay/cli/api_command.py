"""The command that serves the HTTP API."""

from typing import Annotated

import typer
from typer import Option

import birdplay
from birdplay.settings import load_settings

app = typer.Typer()

_USUAL_PORTS = range(8600, 8650)


@app.command()
def api(
    port: Annotated[
        int | None, Option(min=0, max=65535, help="Default: the first free from 8600.")
    ] = None,
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
) -> None:
    """Let your own agent play over HTTP. Every request needs the token that this prints."""
    from birdplay.serving.gate import token_for
    from birdplay.serving.http.app import api_app
    from birdplay.serving.server import Server, listen
    from birdplay.sharing import public_address

    settings = load_settings()
    token = token_for(settings, host)
    ports = _USUAL_PORTS if port is None else [port]
    with listen(host, ports) as listening, birdplay.Workspace() as workspace:
        served = api_app(workspace.episodes, token, host=host, rate=settings.api_rate)
        address = public_address(host, listening.getsockname()[1])
        shown = "the one in BIRDPLAY_API_TOKEN" if settings.api_token else token
        print(f"API: {address}\nToken: {shown}\nIts requests are described at {address}/docs")
        print("Press Ctrl+C to stop. Open episodes can be carried on later.", flush=True)
        Server(served, workspace.episodes.close).run([listening])
