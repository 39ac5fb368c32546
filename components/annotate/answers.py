"""The Answers view: try a question on the scripted user, and write what it should say."""

from collections.abc import Iterator
from functools import partial

import streamlit as st
from markupsafe import Markup

from birdplay.annotation import answers
from birdplay.errors import BirdplayError
from birdplay.tasks.task import WrittenAnswer
from components.annotate.context import Context
from components.annotate.handlers import attempt_of
from components.text import heading, html, note, quiet
from components.widgets.autosave_form import block, button, choice, field, row

_SHOWN_QUESTIONS = 20
_NO_ANSWER = (
    "There is none yet. The scripted user works its replies out from the gold and your "
    "clarifications. Where one is poor, write what it should say."
)


def answers_view(context: Context) -> None:
    editor, question = context.editor, context.wanted("trial")
    phase = 2 if editor.task.phase_count == 2 and context.wanted("phase") == "2" else 1
    reply = None
    if question.strip():
        given = editor.key, context.team.version, phase, question
        reply = context.slow.get("Asking…", given, partial(editor.reply, phase, question))
    said = "" if reply is None or isinstance(reply, BirdplayError) else reply.text
    left, right = st.columns(2, gap="medium")
    with left, st.container(key="scrolls-trial", gap="small"):
        if isinstance(reply, BirdplayError):
            shown = note(str(reply), "fail")
        elif reply:
            shown = _exchange(context, phase, question, reply.text, reply.source, "trial-reply")
        else:
            shown = quiet("Asking…" if question.strip() else "The reply shows here as you type.")
        context.draw("trial", block([*_trial(context, phase), shown, *_played(context, phase)]))
    with right, st.container(key="scrolls-answers", gap="small"):
        new = button("New answer", "answer", "add_answer", phase, focus=".questions textarea")
        listed = enumerate(editor.draft.answers_of(phase))
        forms = [_form(context, phase, place, each, said) for place, each in listed]
        title = row([heading("Written answers"), new], "spread")
        context.draw("answers", block([title, *(forms or [quiet(_NO_ANSWER)])]))


def _trial(context: Context, phase: int) -> Iterator[Markup]:
    draft = context.editor.draft
    phases = (
        button(title, "choose", "phase", str(n), style="chip", on=n == phase)
        for n, title in enumerate(("The request", "The follow-up"), 1)
    )
    yield row(phases) if context.editor.task.phase_count == 2 else heading("The request")
    request = draft.next_request if phase == 2 else draft.request
    yield html('<div class="bp-text bp-request" dir="auto">{}</div>', request)
    hint = "What an agent might ask, such as: Do weekends count too?"
    trial = "choose", "trial"
    yield field("Try a question", context.wanted("trial"), *trial, style="autofocus", hint=hint)


def _played(context: Context, phase: int) -> Iterator[Markup]:
    attempt = attempt_of(context.workspace, st.query_params.to_dict())
    if exchanges := context.editor.unanswered(phase, attempt)[:_SHOWN_QUESTIONS]:
        yield heading("Asked in sessions")
    for each in exchanges:
        asked = button(
            each.question, "choose", "trial", each.question, style="head", tip="Try it now"
        )
        yield block([asked, _exchange(context, phase, each.question, each.reply)], "tight bp-offer")


def _exchange(
    context: Context, phase: int, question: str, reply: str, source: str = "", id_: str = ""
) -> Markup:
    """A reply, and the ways to a better one. Only the trial's has an `id_`."""
    draft = context.editor.draft
    whose = f"Scripted user{f', from {source}' * bool(source)}" if id_ else "The reply then"
    write = "answer", "add_answer", phase, question
    ways = [button("Write the answer", *write, focus=".reply textarea")]
    if known := {
        str(n): f"{n + 1}. {e.answer[:50]}" for n, e in enumerate(draft.answers_of(phase))
    }:
        label, command = "Use a written answer", ("answer", "add_question", phase, question)
        ways.append(choice(label, {"": f"{label}…", **known}, "", *command))
    text = html('<div class="bp-text" id="{}" dir="auto">{}</div>', id_, reply)
    written = answers.has_question(draft, phase, question)
    return block(
        [quiet(whose), text, row(() if written else ways)], f"tight {'bp-note' * bool(id_)}"
    )


def _form(context: Context, phase: int, place: int, answer: WrittenAnswer, said: str) -> Markup:
    draft, number = context.editor.draft, place + 1
    write = "answer", "write_answer", phase, place
    terms = {each.term: f"Settles “{each.term}”" for each in draft.labels if each.term}
    options = {"": "Settles no marked ambiguity", **terms}
    settles = choice(f"Answer {number} settles", options, answer.term, *write, "term")
    remove = button("Remove", "answer", "remove_answer", phase, place, style="plain")
    questions, asking = "\n".join(answer.questions), "A few ways of asking it, one to a line"
    stating = "A whole statement, true however it was asked"
    parts = [
        field(
            f"Questions {number}",
            questions,
            *write,
            "questions",
            style="beside questions",
            hint=asking,
        ),
        field(
            f"Answer {number}", answer.answer, *write, "answer", style="beside reply", hint=stating
        ),
        row(
            [settles if phase == 1 and (terms or answer.term) else Markup("<span></span>"), remove],
            "spread",
        ),
        *(
            note(f"It {each}", "fail" * bool(answer.answer))
            for each in answers.flaws(draft, answer)
        ),
    ]
    given = bool(answer.answer.strip()) and answer.answer.strip() in said
    return html(
        '<div class="bp-label bp-answer {}"{}>{}</div>',
        "open" * given,
        html(' data-reveal="{}"', place) if given else "",
        block(parts),
    )
