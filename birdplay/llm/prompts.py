"""A prompt is a text file beside the code that uses it, with `$name` for what is filled in."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from string import Template


def prompts_beside(file: str) -> Callable[..., str]:
    """Gives a function of a prompt's name and its values."""

    @cache
    def template(name: str) -> Template:
        return Template(Path(file).with_name(f"{name}.txt").read_text(encoding="utf-8"))

    return lambda name, /, **values: template(name).substitute(values).strip()
