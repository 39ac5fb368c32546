"""What could become a label: suggestions, questions from sessions, and the others' labels."""

from collections.abc import Iterator, Sequence

import streamlit as st
from markupsafe import Markup

from birdplay.annotation.label import Label
from components.annotate.context import Context
from components.annotate.handlers import attempt_of
from components.annotate.labels import summary
from components.text import heading, html, quiet
from components.widgets.autosave_form import block, button, row

_SHOWN_QUESTIONS = 20


def offers(context: Context) -> Iterator[Markup]:
    editor = context.editor
    suggested = [offer(_with_snippet(e), _choices(e)) for e in editor.suggestions()]
    title = row([heading("Suggestions"), _model_button(context)], "spread")
    yield block([title, *(suggested or [quiet("None is open.")])], "tight bp-suggestions")
    questions = editor.questions(attempt_of(context.workspace, st.query_params.to_dict()))
    asked = [
        offer(html("<b>{}</b>{}", asked.question, quiet(asked.reply)), _choices(label))
        for asked, label in questions[:_SHOWN_QUESTIONS]
    ]
    yield block([heading("Asked in sessions, with no label"), *asked] if asked else [], "tight")
    for name, draft in editor.others().items():
        own = {each.substance for each in editor.draft.labels}
        if theirs := [each for each in draft.labels if each.substance not in own]:
            rows = (
                offer(_with_snippet(each), [button("Copy", "copy", name, each.id)])
                for each in theirs
            )
            yield block([heading(f"Otherwise in the draft of {name}"), *rows], "tight")


def _with_snippet(label: Label) -> Markup:
    snippet = html('<div class="bp-code bp-one-line" title="{0}">{0}</div>', label.sql_snippet)
    return summary(label) + snippet


def _model_button(context: Context) -> Markup:
    if context.tab_state.asking:
        return button("The model is thinking… Cancel", "ask", style="plain")
    if model := context.editor.model():
        return button(f"Ask {model}", "ask", style="plain")
    return quiet("By rule. With a model on Set-up, it can suggest too.")


def _choices(label: Label) -> list[Markup]:
    return [
        button("Accept", "suggestion", label.id, True),
        button("✕", "suggestion", label.id, False, style="plain", tip="Turn it down"),
    ]


def offer(what: Markup, buttons: Sequence[Markup]) -> Markup:
    return row([html('<div class="bp-gap-wide">{}</div>', what), *buttons], "unbroken bp-offer")
