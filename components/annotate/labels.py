"""A draft's ambiguities as a list, with the chosen one open for editing."""

from collections.abc import Iterator

from markupsafe import Markup

from birdplay.annotation.draft import Draft
from birdplay.annotation.kinds import KINDS
from birdplay.annotation.label import RULE, SESSION, Group, Label
from birdplay.players.registry import user_of
from components.annotate.handlers import KIND_KEYS, NEW_READING
from components.text import counted, heading, html, joined, note, quiet, tag
from components.widgets.autosave_form import block, button, field, row

_COLOURS = 8
_LOOSE = "Its words or its SQL are gone from the text. Select new ones and press R, or remove it."
_CRITICAL = "The answer is wrong unless it is cleared up. It adds to the agent’s budget."
_MASK = "The official format’s flag. It is exported, and no rule or verdict reads it."


def colour(place: int) -> str:
    return f"var(--label-{place % _COLOURS})"


def summary(label: Label, *, loose: bool = False) -> Markup:
    model = user_of(label.origin).model
    marks = {
        label.kind.replace("_", " ") or "no type": True,
        "not critical": not label.critical,
        "is_mask": label.is_mask,
        "not in the request": label.quotes_request and not (label.span or loose),
        counted(len(label.readings), "reading"): label.readings,
        "by rule": label.origin == RULE,
        "from a session": label.origin == SESSION,
        f"by the model {model}": model,
    }
    term = f"({label.term})" if label.wordless else label.term
    tags = joined(tag(mark) for mark, holds in marks.items() if holds)
    return html('<b dir="auto">{}</b>{}{}', term or "No term", tag("loose", "fail") * loose, tags)


def label_list(draft: Draft, chosen: Label | None) -> Markup:
    def card(place: int, label: Label) -> Markup:
        is_open, loose = label is chosen, draft.is_loose(label)
        number = html('<i style="background: {}">{}</i>', colour(place), place + 1)
        title = html("{}<span>{}</span>", number, summary(label, loose=loose))
        head = button(title, "go", {"label": "" if is_open else label.id}, style="head")
        return html(
            '<div class="bp-label {}" id="label-{}"{}>{}{}</div>',
            "open" * is_open,
            label.id,
            html(' data-reveal="{}"', label.id) if is_open else "",
            head,
            block([note(_LOOSE, "fail") * loose, *_form(label)]) if is_open else "",
        )

    cards = [card(*each) for each in enumerate(draft.labels)]
    return block([heading("Ambiguities"), *(cards or [quiet("None is marked yet.")])], "tight")


def _form(label: Label) -> Iterator[Markup]:
    def text(title: str, name: str, style: str, hint: str = "") -> Markup:
        command = "label", "write_label", label.id, name
        return field(title, getattr(label, name), *command, style=f"beside {style}", hint=hint)

    def switch(title: str, edit: str, key: str, on: bool, tip: str, fixed: bool = False) -> Markup:
        command = "label", edit, label.id
        return button(title, *command, key=key, style="switch", on=on, tip=tip, disabled=fixed)

    hidden = label.group is Group.KNOWLEDGE
    kinds = (
        button(
            kind.replace("_", " "),
            *("label", "set_kind", label.id, kind),
            key=key.upper(),
            style="chip",
            on=kind == label.kind,
            focus="" if label.clarification else ".clarification textarea",
            tip=f"{KINDS[kind].definition} {KINDS[kind].example}",
        )
        for kind, key in KIND_KEYS.items()
    )
    yield row(() if hidden else kinds, "tight")
    known = KINDS.get(label.kind)
    yield html(
        '<div class="bp-quiet bp-definition">{} <i>{}</i></div>',
        known.definition if known else "This type is the dataset’s own.",
        f"Example: {known.example}" if known else "",
    )
    yield row(
        [
            switch("Critical", "toggle_critical", "C", label.critical, _CRITICAL, fixed=hidden),
            switch("is_mask", "toggle_mask", "M", label.is_mask, _MASK),
            Markup('<span class="bp-gap-wide"></span>'),
            button("Remove", "label", "remove", label.id, key="X", style="plain"),
        ]
    )
    yield text("Topic" if label.wordless else "Words", "term", "")
    yield text("SQL", "sql_snippet", "sql", "Select it in the gold, and press R.")
    yield text("Clarification", "clarification", "clarification", "What the user says if asked (T)")
    for place, reading in enumerate(label.readings):
        command, name = ("label", "write_reading", label.id, place), f"Reading {place + 1}"
        hint = "What else it could mean"
        remove = button(
            "✕", "label", "remove_reading", label.id, place, style="plain", tip="Remove"
        )
        meaning = field(
            name, reading.meaning, *command, "meaning", style="beside meaning", hint=hint
        )
        sql = field("Its SQL", reading.sql_snippet, *command, "sql_snippet", style="beside sql")
        yield block([row([meaning, remove], "unbroken"), sql], "tight bp-reading")
    add = "label", "add_reading", label.id
    yield row([button("Add a reading, to prove it", *add, key="A", focus=NEW_READING)])
