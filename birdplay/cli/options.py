"""Arguments that several commands take, and help that is read from a table."""

from collections.abc import Callable
from typing import Annotated, Any

from typer import Argument, Option
from typer.core import TyperArgument, TyperCommand, TyperOption

from birdplay.errors import InputError

Json = Annotated[bool, Option("--json", help="Print one JSON document.")]
Dataset = Annotated[str, Argument(help="A dataset's name; the built-in one is demo.")]
RunId = Annotated[str, Argument(help="A run's id, as `birdplay runs` lists them.")]
Ids = Annotated[str | None, Option(help="Ids with commas between. Default: all.")]
Only = Annotated[str | None, Option(help="Only these, with commas between.")]
Limit = Annotated[int | None, Option(help="Only so many of the first tasks.")]
Model = Annotated[str | None, Option(help="Default: the agent’s, if one is set up.")]
NoModel = Annotated[bool, Option("--no-model", help="Use rules, though a model is set up.")]


def chosen_model(model: str | None, no_model: bool) -> str | bool | None:
    if model is not None and no_model:
        raise InputError("Give --model or --no-model, not both.")
    return False if no_model else model


def items(listed: str | None) -> list[str] | None:
    return None if listed is None else list(filter(None, map(str.strip, listed.split(","))))


def help_from(**helps: Callable[[], str]) -> type[TyperCommand]:
    """A command's `cls`. Each function gives the help of the parameter that it is named for.

    It is called only when that help is shown, so it may import a table, and sees its latest entry.
    """

    class Command(TyperCommand):
        def format_help(self, *arguments: Any, **named: Any) -> None:
            for each in self.params:
                if isinstance(each, TyperArgument | TyperOption) and each.name in helps:
                    each.help = helps[each.name]()
            super().format_help(*arguments, **named)

    return Command
