"""Find a task and start a session on it. Only what an agent may see is shown or searched."""

from collections.abc import Callable
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from birdplay.errors import InputError
from birdplay.grading.obstacles import Obstacle
from birdplay.players.player import Player
from birdplay.session.actions import SESSION_MODES, Mode
from birdplay.session.events import Seat, Seats
from birdplay.settings import DEFAULT_PATIENCE, MAX_PATIENCE
from birdplay.workspace.access.allowed import AnySession
from birdplay.workspace.access.guest import AnyWorkspace
from birdplay.workspace.play.service import TaskCard
from components.play.own_question import own_question
from components.play.own_seat import session_link
from components.play.start import start_task
from components.shell.page import PLAY, SET_UP, page_link
from components.shell.url import in_url
from components.text import amount, empty_state, html, joined, note, show, tag
from components.widgets.player_choice import players_for

_PAGE_SIZE = 20
_CLICKED = "clicked-task"
_MODES = {
    Mode.AGENTIC: "In a-Interact you start with nothing, and buy the schema, knowledge, query "
    "results and answers with bird-coins.",
    Mode.CONVERSATIONAL: "In c-Interact you are given the schema and the knowledge base. You ask "
    "a few questions first, then have two tries at each phase, and cannot run SQL.",
}
_PARTS = {
    True: "You are the user. A secret brief tells you what you want, and the agent asks about it.",
    False: "You watch both seats, a step at a time or in one go.",
}


def task_picker(workspace: AnyWorkspace) -> None:
    st.header("Choose a task", anchor=False)
    # Before anything else, so that the list is not drawn again only to be left.
    if clicked := st.session_state.pop(_CLICKED, None):
        start_task(workspace, *clicked)
    columns = st.columns([1.6, 2.8, 2.3, 1.6, 1.6, 1.4], vertical_alignment="bottom")
    names = workspace.dataset_names()
    name = columns[0].selectbox("Dataset", names, **in_url("dataset", names))
    search = columns[1].text_input(
        "Search",
        key="search",
        placeholder="Words, an id or a database",
        type="search",
        live=True,
        bind="query-params",
    )
    agent = _player(columns[2], workspace, Seat.AGENT)
    user = _player(columns[3], workspace, Seat.USER)
    chosen = columns[4].selectbox(
        "Mode",
        SESSION_MODES,
        format_func=lambda each: each.label,
        key="mode",
        bind="query-params",
    )
    patience = columns[5].number_input(
        "Patience",
        0,
        MAX_PATIENCE,
        DEFAULT_PATIENCE,
        key="patience",
        help="Each point is one more question that the user will put up with: 2 coins.",
        bind="query-params",
    )
    mode = chosen or Mode.AGENTIC
    cards = workspace.task_cards(name, search, agent.name, mode, patience)
    total = len(workspace.task_cards(name) if search else cards)
    part = _MODES[mode] if agent.external else _PARTS[user.external]
    links = " You will get a link for each seat." if agent.external and user.external else ""
    st.caption(f"{len(cards):,} of {total:,} tasks. {part}{links}")
    own_question(workspace, workspace.dataset(name), mode, patience)
    try:
        seats = workspace.seats(agent.name, user.name)
    except InputError as error:
        show(note(str(error), "fail"))
        page_link(SET_UP, "Set up a model")
        return
    if not cards:
        none = "This dataset has no tasks. You can explore it, or ask a question of your own."
        empty_state("No task matches. Try fewer words, or another dataset." if total else none)
    shown = f"shown:{name}:{search}"
    count = st.session_state.get(shown, _PAGE_SIZE)
    unfinished = _unfinished(workspace, name, mode, seats)
    for card in cards[:count]:
        terms = name, card.key, seats, mode, patience
        start = partial(st.session_state.update, {_CLICKED: terms})
        _task_card(card, mode, unfinished.get(card.key), start)
    if len(cards) > count:
        st.button(
            "Show more", on_click=lambda: st.session_state.update({shown: count + _PAGE_SIZE})
        )
    page_link(SET_UP, "Import another dataset", "upload", tab="Datasets")


def _player(column: DeltaGenerator, workspace: AnyWorkspace, seat: Seat) -> Player:
    players = players_for(workspace, seat)
    name = column.selectbox(
        seat.capitalize(),
        players,
        format_func=lambda name: players[name].label,
        key=f"{seat}-seat",
        bind="query-params",
    )
    return players[name]


def _unfinished(
    workspace: AnyWorkspace, dataset: str, mode: Mode, seats: Seats
) -> dict[str, AnySession]:
    """The latest recent session that is still open, for each task that has one."""
    finished: set[str] = st.session_state.setdefault("finished-sessions", set())
    recent = (each for each in workspace.recent_sessions(_PAGE_SIZE) if each.id not in finished)
    views = [(each, each.view()) for each in recent if workspace.guest or not each.owner]
    finished.update(session.id for session, view in views if view.state.finished)
    return {
        f"{view.database}/{view.task}": session
        for session, view in reversed(views)
        if (view.dataset, view.mode, view.seats) == (dataset, mode, seats)
        and not view.state.finished
    }


def _task_card(
    card: TaskCard, mode: Mode, unfinished: AnySession | None, start: Callable[[], None]
) -> None:
    obstacles = card.obstacles
    playable = not card.refusal
    kind = "Changes the database" if card.is_management else "Query"
    facts = card.database, kind, card.difficulty, amount(card.budget, mode)
    tags = [tag(each) for each in facts if each]
    tags += [tag(card.wording, "scripted")] if card.wording else []
    tags += [tag(obstacle.label, "fail") for obstacle in obstacles]
    tags += [tag(kind.label, "fail") for kind in dict.fromkeys(card.flaws)]
    gravest = sorted(obstacles, key=lambda each: each is not Obstacle.NO_DATABASE)[:1]
    reason = card.refusal or "".join(each.explanation for each in gravest)
    row = st.container(border=True, horizontal=True, vertical_alignment="center")
    with row:
        show(
            html(
                '<b>{}</b>{}<div class="bp-text">{}</div><div class="bp-quiet">{}</div>',
                card.name,
                joined(tags),
                card.request,
                reason,
            )
        )
    if unfinished:
        row.page_link(
            PLAY,
            label="Resume",
            query_params=session_link(unfinished),
            icon=":material/arrow_forward:",
            icon_position="right",
        )
    label = "Explore" if obstacles and playable else "Play"
    row.button(label, key=f"play:{card.key}", on_click=start, disabled=not playable, width=110)
