"""The `run` command's players and their options, read from the table only when it is used."""

import inspect
from typing import Any

import typer

from birdplay.cli.options import help_from

_TYPES = {"boolean": bool, "integer": int, "number": float}


def _agents() -> str:
    from birdplay.players.agents.python import PYTHON
    from birdplay.players.registry import agent_kinds, automatic, listed

    return f"{listed(automatic(agent_kinds()) | {PYTHON.name: PYTHON})}."


def _users() -> str:
    from birdplay.players.registry import USERS, automatic, listed

    return f"{listed(automatic(USERS))}."


class RunCommand(help_from(agent=_agents, user=_users)):  # type: ignore[misc]
    """It has a flag for each option of each kind of agent. `given_options` reads them."""

    def make_context(self, *arguments: Any, **named: Any) -> Any:
        from birdplay.players.registry import all_options

        def stub() -> None:
            """Typer makes flags only from a function's signature."""

        flags = [_parameter(name, schema) for name, schema in all_options().items()]
        stub.__signature__ = inspect.Signature(flags)  # type: ignore[attr-defined]
        (app := typer.Typer(add_completion=False)).command()(stub)
        self.params += typer.main.get_command(app).params
        return super().make_context(*arguments, **named)


def given_options(context: typer.Context) -> dict[str, Any]:
    """None for each that was not given."""
    return dict(context.meta[__name__])


def _parameter(name: str, schema: dict[str, Any]) -> inspect.Parameter:
    def keep(context: typer.Context, value: Any) -> None:
        context.meta.setdefault(__name__, {})[name] = value

    flag, usual = name.replace("_", "-"), schema["default"]
    names = f"--{flag}/--no-{flag}" if usual is True else f"--{flag}"
    text = schema.get("description", "") + ("" if usual is False else f" Default: {usual}.")
    option = typer.Option(None, names, help=text.strip(), callback=keep, expose_value=False)
    kind = _TYPES.get(schema["type"], str) | None
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=option, annotation=kind)
