"""Keep text as text. Whatever a person, a dataset or a database wrote passes through here."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path

import streamlit as st
from markupsafe import Markup

from birdplay.options import with_controls
from birdplay.session.actions import Mode
from birdplay.tasks.knowledge import FORMULA

ASSETS = Path(__file__).parent / "assets"
GUEST = "guest-workspace"
"""Where a guest's tab keeps their workspace."""
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit makes links, emoji, icons and arrows even of escaped text. A word joiner stops it.
_STILL_SPECIAL = re.compile(r"(?i):(?=\S)|@|www(?=\.)|[<>~-](?=[-=>])")
# Many published definitions are LaTeX from end to end, with no dollar signs.
_BARE_LATEX = re.compile(r"\\(frac|text|times|sum|cdot|sqrt|left|log|leq?|geq?)\b")
_POINTED_AT = re.compile(r"(?m)^(LINE \d+: .*\n *\^$\n?)")
_TEXT = re.compile(r"\\text\w*\{[^{}]*\}")
_PROSE = re.compile(r"(?<![\\\w])([A-Za-z]{2,},? ){3}")


def html(template: str, *values: object) -> Markup:
    """Fill each `{}` of our own template with a value, escaped unless it is `Markup` already."""
    return Markup(template).format(*values)


def joined(parts: Iterable[Markup]) -> Markup:
    return Markup().join(parts)


def show(markup: Markup) -> None:
    st.html(str(markup))


def tag(label: str, tone: str = "") -> Markup:
    return html('<span class="bp-tag {}">{}</span>', tone, label)


def note(text: str, tone: str = "") -> Markup:
    if tone == "fail" and (guest := st.session_state.get(GUEST)):
        text = guest.retold(text)
    # PostgreSQL points at a fault with a caret, which lines up only in a fixed-width font.
    parts = enumerate(_POINTED_AT.split(with_controls(text)))
    said = joined(
        html('<span class="bp-pointed">{}</span>' if n % 2 else "{}", p) for n, p in parts
    )
    return html('<div class="bp-note bp-text {}" role="status">{}</div>', tone, said)


def heading(text: str) -> Markup:
    return html('<div class="bp-heading">{}</div>', text)


def table(header: Sequence[object], rows: Iterable[Sequence[object]], style: str = "") -> Markup:
    cells = (joined(html("<td>{}</td>", cell) for cell in row) for row in rows)
    return html(
        '<table class="bp-list {}"><thead><tr>{}</tr></thead><tbody>{}</tbody></table>',
        style,
        joined(html("<th>{}</th>", name) for name in header),
        joined(html("<tr>{}</tr>", row) for row in cells),
    )


def quiet(text: str) -> Markup:
    return html('<div class="bp-quiet">{}</div>', text)


def figures(values: dict[str, str]) -> Markup:
    tiles = (html("<div>{}<b>{}</b></div>", *each) for each in values.items())
    return html('<div class="bp-figures">{}</div>', joined(tiles))


def empty_state(text: str) -> None:
    show(html('<div class="bp-empty">{}</div>', text))


def literal(text: str) -> str:
    """Markdown that shows `text` as it is, on one line."""
    inert = _STILL_SPECIAL.sub(lambda found: found[0] + "\u2060", " ".join(text.split()))
    return _PUNCTUATION.sub(lambda mark: "\\" + mark[0], inert)


def with_formulas(text: str) -> str:
    """Markdown that draws the LaTeX between `$` signs, and shows the rest as it is."""
    if "$" not in text and _BARE_LATEX.search(text) and not _PROSE.search(_TEXT.sub("", text)):
        text = f"${text}$"
    parts = []
    for index, part in enumerate(FORMULA.split(text)):
        if index % 2:
            parts.append("${}" + " ".join(part.split()) + " {}$")
        else:
            parts.append(" " * part[:1].isspace() + literal(part) + " " * part[-1:].isspace())
    return "".join(parts)


def counted(number: float, unit: str) -> str:
    return f"½ {unit}" if number == 0.5 else f"{number:,.15g} {unit}{'' if number == 1 else 's'}"


def amount(number: float, mode: Mode) -> str:
    """A price or a budget."""
    return counted(number, "coin" if mode is Mode.AGENTIC else "question")


def ago(moment: datetime) -> str:
    seconds = (datetime.now(UTC) - moment).total_seconds()
    for unit, length in (("d", 86_400), ("h", 3_600), ("min", 60)):
        if seconds >= length:
            return f"{seconds // length:.0f} {unit} ago"
    return "just now"
