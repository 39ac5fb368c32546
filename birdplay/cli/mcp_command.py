"""The command that lets an outside agent play over the Model Context Protocol."""

import sys
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Option

import birdplay
from birdplay.cli import output
from birdplay.cli.options import Dataset, Ids, Limit, Only, items
from birdplay.settings import DEFAULT_PATIENCE, load_settings

if TYPE_CHECKING:
    from birdplay.serving.mcp_server import Offer

app = typer.Typer(rich_markup_mode=None)

_LOOPBACK = "127.0.0.1"


@app.command()
def mcp(
    dataset: Dataset,
    tasks: Ids = None,
    database: Only = None,
    limit: Limit = None,
    mode: Annotated[Literal["a", "c"], Option(help="a-Interact or c-Interact.")] = "a",
    patience: Annotated[int, Option(help="More gives a larger budget.")] = DEFAULT_PATIENCE,
    trials: Annotated[int, Option(help="How often each task is played, for pass@k.")] = 1,
    user: Annotated[str, Option(help="scripted, model:NAME, or a person on Play.")] = "scripted",
    name: Annotated[str, Option(help="The agent's. Default: what its client is called.")] = "",
    carry_on: Annotated[
        bool, Option("--continue", help="Carry on an unfinished run on the same terms, if any.")
    ] = False,
    port: Annotated[
        int | None, Option(min=0, max=65535, help="Serve HTTP on it. Default: use stdio.")
    ] = None,
) -> None:
    """Let your own agent play over MCP."""
    from birdplay.serving.mcp_server import Offer, serve_stdio
    from birdplay.tasks.selection import Selection
    from birdplay.workspace.episodes.terms import RunTerms

    selection = Selection(items(tasks), items(database), limit=limit)
    terms = RunTerms(dataset, name, user, mode, patience, selection, trials)
    with birdplay.Workspace() as workspace:
        workspace.episodes.check(terms)
        offer = Offer(workspace.episodes, terms, carry_on)
        if port is not None:
            return _serve_http(offer, port)
        if sys.stdin.isatty():
            output.aside("Waiting for an MCP client on stdin. Set-up has the lines to give to one.")
        return serve_stdio(offer)


def _serve_http(offer: "Offer", port: int) -> None:
    from birdplay.serving.gate import Gate, token_for
    from birdplay.serving.mcp_http import PATH, McpApp
    from birdplay.serving.server import Server, listen
    from birdplay.sharing import public_address

    settings = load_settings()
    token = token_for(settings, _LOOPBACK)
    with listen(_LOOPBACK, [port]) as listening:
        served = Gate(McpApp(offer), token, host=_LOOPBACK, rate=settings.api_rate)
        address = public_address(_LOOPBACK, listening.getsockname()[1])
        shown = "the one in BIRDPLAY_API_TOKEN" if settings.api_token else token
        output.say(f"MCP: {address}{PATH}\nToken: {shown}")
        output.say("A client sends it in the header Authorization: Bearer TOKEN. Ctrl+C stops.")
        Server(served, offer.episodes.close).run([listening])
