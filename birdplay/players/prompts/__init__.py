"""Internal. The players' prompts, each a text file with `$name` for what is filled in."""

from pathlib import Path
from string import Template


def prompt(name: str, /, **values: object) -> str:
    text = Path(__file__).with_name(f"{name}.txt").read_text(encoding="utf-8")
    return Template(text).substitute(values).strip()
