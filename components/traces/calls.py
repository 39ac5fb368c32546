"""A stage's calls, one at a time, so that a stage of hundreds is as quick as a stage of one."""

import streamlit as st

from birdplay.solvers.stages.trace import Call, Stage
from components.search.query import block
from components.shell.url import in_url
from components.text import empty_state, heading, html, note, quiet, show
from components.traces.shown import Shown, duration


def calls_panel(shown: Shown, stage: Stage) -> None:
    if not stage.calls:
        waiting = shown.under_way and stage.output is None
        empty_state("No reply has come yet." if waiting else "This stage called no model.")
        return
    calls = {str(number): call for number, call in enumerate(stage.calls, 1)}
    place = 0
    if len(calls) > 1:
        with st.container(horizontal=True, vertical_alignment="center"):
            chosen = st.selectbox(
                "Call",
                calls,
                format_func=lambda number: f"{number} of {len(calls):,}: {_title(calls[number])}",
                label_visibility="collapsed",
                **in_url("call", list(calls)),
            )
            place = int(chosen) - 1
            before = shown.call_link("← Previous", stage, place - 1 if place else None)
            after = shown.call_link("Next →", stage, place + 1 if place + 1 < len(calls) else None)
            st.html(str(html('<nav class="bp-steps">{}{}</nav>', before, after)), width="content")
    call = stage.calls[place]
    if stage.edited:
        show(note("The output was edited afterwards, so it no longer follows from these replies."))
    if call.problem:
        show(note(f"This reply could not be read. {call.problem}", "fail"))
    if call.cut_off:
        show(note("The reply was cut off at the model’s limit of tokens.", "fail"))
    show(
        heading("Scripted reply" if shown.is_scripted else "Reply")
        + quiet(_facts(call, scripted=shown.is_scripted))
        + block(call.reply or "(It is empty.)")
    )
    if call.reasoning:
        show(heading("Its reasoning") + block(call.reasoning, "bp-text"))
    show(heading("Prompt") + block(shown.trace.prompt_of(call), "bp-code bp-prompt"))


def _title(call: Call) -> str:
    reply = "could not be read" if call.problem else " ".join(call.reply.split())[:40]
    return f"{call.label} → {reply}" if call.label else reply


def _facts(call: Call, *, scripted: bool) -> str:
    if scripted:
        return "A script wrote it, from the task’s readings. A model would get the prompt below."
    usage = call.usage
    tokens = f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out"
    return f"{call.model} · temperature {call.temperature:g} · {tokens} · {duration(usage.seconds)}"
