"""What a person can do with a case: label it, and fork it."""

import streamlit as st

from birdplay.debugging.case import Case
from birdplay.errors import BirdplayError
from birdplay.runs.labels import Fault
from birdplay.session.events import Seat
from birdplay.settings import MAX_QUESTION_CHARACTERS
from birdplay.workspace.access.guest import AnyWorkspace
from components.debug.tab_state import TabState
from components.debug.timeline import tool_label
from components.play.start import enter_session
from components.text import note, quiet, show
from components.widgets.player_choice import player_choice, players_for


def label_form(workspace: AnyWorkspace, case: Case) -> None:
    """Each change is saved at once."""
    fault, words = f"fault:{case.id}", f"note:{case.id}"

    def save() -> None:
        given = st.session_state
        workspace.debugger.label(
            case, given.get(fault, case.label.fault), given.get(words, case.label.note)
        )

    st.pills(
        "Whose fault is it?",
        list(Fault),
        default=case.label.fault,
        format_func=str.capitalize,
        key=fault,
        on_change=save,
    )
    st.text_input(
        "Note",
        case.label.note,
        max_chars=MAX_QUESTION_CHARACTERS,
        placeholder="A note, saved with Enter",
        label_visibility="collapsed",
        key=words,
        on_change=save,
    )
    if case.label.fault or case.label.note:
        show(quiet("✓ The label is saved."))


def fork_form(workspace: AnyWorkspace, case: Case, phase: int) -> None:
    turns = case.transcript.turns
    points = {(0, False): "The beginning"}
    for number, turn in enumerate(turns):
        said = " ".join([tool_label(turn), *" ".join(turn.args.values()).split()])[:60]
        points[number, False] = f"Before step {number + 1}: {said}"
        if turn.is_question:
            points[number, True] = f"Before the reply to step {number + 1}"
    tries = [n for n, turn in enumerate(turns) if turn.is_submission and turn.phase == phase]
    steps = tries or [n for n, turn in enumerate(turns) if turn.phase == phase] or [0]
    usual = list(points).index((steps[0], False))
    step, keep_question = st.selectbox("From", points, usual, format_func=points.__getitem__)
    players = {}
    for column, seat in zip(st.columns(2), Seat, strict=True):
        mine = (seat is Seat.USER) == keep_question
        first = "person" if mine else case.seats.of(seat) or "scripted"
        with column:
            players[seat] = player_choice(seat, players_for(workspace, seat), first)
    # Each phase has an editor of its own.
    arrival = 1 + any(turn.passed and turn.phase == 1 for turn in turns[:step])
    arrival = arrival if TabState.of(case, arrival).draft else phase
    draft = TabState.of(case, arrival).draft if players[Seat.AGENT] == "person" else ""
    carried = f", with {'this editor' if arrival == phase else f'phase {arrival}'}’s SQL"
    show(quiet(f"The fork is a new session{carried * bool(draft)}. This one stays as it is."))
    if st.button("Start the fork", type="primary"):
        try:
            enter_session(
                lambda: workspace.debugger.fork(
                    case,
                    step,
                    agent=players[Seat.AGENT],
                    user=players[Seat.USER],
                    keep_question=keep_question,
                    draft=draft,
                )
            )
        except BirdplayError as error:
            show(note(str(error), "fail"))
