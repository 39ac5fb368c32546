"""Set each role's model, server and key, and test them. No key is ever sent to the browser."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from birdplay.errors import BirdplayError
from birdplay.jobs import Job
from birdplay.llm.endpoint import Choice, Role
from birdplay.llm.models import Models
from birdplay.llm.probe import probe_role
from birdplay.settings import MAX_REPLY_TOKENS
from components.shell.auth import is_host, takes_the_host_link
from components.text import html, note, show
from components.widgets import live

_PURPOSES = {
    Role.AGENT: "Asks the questions and writes the SQL.",
    Role.USER: "Answers the agent’s questions.",
    Role.EMBEDDINGS: "For the semantic metrics.",
}
_LOST_KEY = (
    "The key was for the old server, and is not sent to this one. Type a key again if it needs one."
)


@dataclass
class _Form:
    edition: int = 0
    """Raised by each save, which gives new widgets, and so empties the key's field."""
    message: tuple[str, str] | None = None
    test: Job | None = None
    lost_key: bool = False
    """The last save changed the server, and so left the role without the key that it had."""


def model_forms(models: Models) -> None:
    st.caption(
        "Any OpenAI-compatible server will do: OpenAI, vLLM (`http://localhost:8000/v1`), Ollama "
        "(`http://localhost:11434/v1`) or llama.cpp (`http://localhost:8080/v1`). A blank field "
        "falls back on the `OPENAI_*` variables. Scripted players need none of this."
    )
    if not is_host():
        takes_the_host_link("Changing an address, or a key that is set,")
    tests = []
    for role, column in zip(Role, st.columns(len(Role), border=True), strict=True):
        with column:
            tests.append(_model_form(models, role))
    for row, job in tests:
        if job:
            with row:
                live.watch(partial(job.wait, 0), job, "Testing…")


def _model_form(models: Models, role: Role) -> tuple[DeltaGenerator, Job | None]:
    """Gives the place for a test's progress, which must be drawn last, and any test under way."""
    form: _Form = st.session_state.setdefault(f"model-form:{role}", _Form())
    if form.test and form.test.wait(0):
        test, form.test = form.test, None
        form.message = _outcome(lambda: f"✓ {test.result()}")
    show(html('<b>{}</b> <span class="bp-quiet">{}</span>', role.capitalize(), _PURPOSES[role]))
    with st.form(f"{role}:{form.edition}", border=False):
        fields = _fields(models, role, f"{role}:{form.edition}")
        with st.container(horizontal=True, gap="xsmall"):
            testing = st.form_submit_button("Save and test connection", type="primary")
            saving = st.form_submit_button("Save")
    if testing or saving:
        form.message = _outcome(lambda: _save(models, role, form, fields, testing))
        st.rerun()
    if form.lost_key and not _has_key(models, role):
        show(note(_LOST_KEY))
    if form.message and not form.test:
        show(note(*form.message))
    row = st.container(horizontal=True, vertical_alignment="center")
    if job := form.test:
        row.button("Cancel", key=f"cancel:{role}", on_click=job.cancel)
    elif models.has_own_key(role) and row.button(
        "Forget the key", key=f"forget:{role}", disabled=not is_host()
    ):
        models.forget_key(role)
        shared = " Another role, or the environment, still has one for this server."
        form.message = ("The key is forgotten." + shared * _has_key(models, role), "")
        st.rerun()
    return row, job


def _fields(models: Models, role: Role, key: str) -> dict[str, Any]:
    choice, in_effect = models.choice(role), models.endpoint(role)
    key_is_locked = bool(in_effect.key) and not is_host()
    fields: dict[str, Any] = {
        "model": st.text_input(
            "Model",
            choice.model,
            key=f"{key}:model",
            placeholder=in_effect.model
            or "The server’s name for it" + ", or “local”" * (role is Role.EMBEDDINGS),
        ),
        "address": st.text_input(
            "Address",
            choice.address,
            key=f"{key}:address",
            placeholder=in_effect.address,
            disabled=not is_host(),
        ),
        "key": st.text_input(
            "Key",
            key=f"{key}:key",
            type="password",
            autocomplete="off",
            placeholder="One is set, and is never shown" if in_effect.key else "None is set",
            disabled=key_is_locked,
        ),
        "remember": st.checkbox(
            "Remember the key after a restart",
            models.remembers_key(role),
            key=f"{key}:remember",
            help="It is then written to keys.json in birdplay’s home, which only you can read.",
            disabled=key_is_locked,
        ),
    }
    with st.expander("Prices and limits"):
        fields |= _prices_and_limits(choice, role, key)
    return fields


def _prices_and_limits(choice: Choice, role: Role, key: str) -> dict[str, Any]:
    def price(side: str, value: float | None) -> float | None:
        label = f"Dollars for a million {side} tokens"
        return st.number_input(label, 0.0, value=value, format="%g", key=f"{key}:{side}")

    fields: dict[str, Any] = {"input_price": price("input", choice.input_price)}
    if role is not Role.EMBEDDINGS:
        fields["output_price"] = price("output", choice.output_price)
        fields["temperature"] = st.number_input(
            "Temperature", 0.0, 2.0, float(choice.temperature), 0.1, key=f"{key}:temperature"
        )
        fields["max_tokens"] = st.number_input(
            "Most tokens in a reply", 1, MAX_REPLY_TOKENS, choice.max_tokens, key=f"{key}:tokens"
        )
    return fields


def _save(models: Models, role: Role, form: _Form, fields: dict[str, Any], testing: bool) -> str:
    if form.test:
        form.test.cancel()
        form.test = None
    had_key = form.lost_key or _has_key(models, role)
    models.choose(role, **fields)
    form.lost_key = had_key and not _has_key(models, role)
    form.edition += 1
    if testing:
        form.test = Job(lambda cancel: probe_role(models, role, cancel))
    return "Saved."


def _has_key(models: Models, role: Role) -> bool:
    return bool(models.endpoint(role).key)


def _outcome(work: Callable[[], str]) -> tuple[str, str]:
    try:
        return work(), "pass"
    except BirdplayError as error:
        return str(error), "fail"
