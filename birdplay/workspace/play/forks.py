"""Begin a new session from some way into an old one, which stays as it was."""

import threading
from collections.abc import Iterator

from birdplay.debugging.case import Case
from birdplay.errors import InputError
from birdplay.runs.transcript import Turn
from birdplay.session import rules
from birdplay.session.actions import Action, Tool
from birdplay.session.events import Asked, Event, Move, Paused, Replied, Route, Started
from birdplay.session.referee import Referee
from birdplay.workspace.play.session import Session


def copied(session: Session, case: Case, step: int, keep_question: bool) -> Iterator[Event]:
    """The events before a step. What their models used is not counted twice."""
    steps, events = session.view().steps, session.events()
    end = steps[step].position + keep_question if step < len(steps) else len(events)
    for event in events[:end]:
        if not isinstance(event, Started | Paused):
            player = case.seats.agent if isinstance(event, Move) else case.seats.user
            yield event.model_copy(update={"by": event.by or player, "usage": None})


def replayed(
    referee: Referee, started: Started, case: Case, step: int, keep_question: bool
) -> Iterator[Event]:
    """An imported transcript's steps are taken again here. The user's replies are kept."""
    state = rules.begin(started)
    agent, user = case.seats.agent or "imported", case.seats.user or "imported"
    for number, turn in enumerate(case.transcript.turns[: step + keep_question]):
        if not (action := _action(turn)):
            continue
        move = referee.perform(state, action, threading.Event())
        events: list[Event] = [move.model_copy(update={"by": agent, "thought": turn.thought})]
        if isinstance(move, Asked) and number < step:
            told = turn.model_dump(include={"subject", "source"})
            route = turn.route or Route.LOC
            events.append(Replied(text=turn.observation, route=route, by=user, **told))
        for event in events:
            state = rules.apply(state, event)
            yield event
        if state.finished:
            return


def _action(turn: Turn) -> Action | None:
    try:
        known = turn.accepted and not turn.uncounted and turn.tool != Tool.GIVE_UP
        return Action.of(turn.tool, **turn.args) if known else None
    except InputError:
        return None
