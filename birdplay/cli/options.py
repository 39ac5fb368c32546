"""Arguments that several commands take."""

from typing import Annotated

from typer import Argument, Option

Json = Annotated[bool, Option("--json", help="Print one JSON document.")]
Dataset = Annotated[str, Argument(help="A dataset's name; the built-in one is demo.")]
