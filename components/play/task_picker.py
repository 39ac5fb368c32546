"""Find a task and start a session on it. Only what an agent may see is shown or searched."""

from collections.abc import Sequence

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from birdplay.errors import InputError
from birdplay.grading.findings import Kind
from birdplay.grading.obstacles import Obstacle, obstacles_of
from birdplay.players.player import Player
from birdplay.players.registry import agent_of
from birdplay.session.actions import SESSION_MODES, Mode
from birdplay.session.events import Seat, Seats
from birdplay.session.rules import starting_budget
from birdplay.settings import DEFAULT_PATIENCE, MAX_PATIENCE
from birdplay.tasks.dataset import Dataset
from birdplay.tasks.lineage import question_by, wording_label
from birdplay.tasks.task import Task
from birdplay.workspace.play.session import Session
from birdplay.workspace.workspace import Workspace
from components.play.own_question import own_question
from components.play.own_seat import session_link
from components.play.start import start_task
from components.shell.page import PLAY, SET_UP, page_link
from components.text import amount, empty_state, html, joined, note, show, tag
from components.widgets.player_choice import players_for

_PAGE_SIZE = 20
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
_OBSTACLES = {
    Obstacle.NO_GOLD: "No gold",
    Obstacle.NO_DATABASE: "No database",
    Obstacle.UNTRUSTED_TESTS: "Tests not trusted",
}


def task_picker(workspace: Workspace) -> None:
    st.header("Choose a task", anchor=False)
    columns = st.columns([1.6, 2.8, 2.3, 1.6, 1.6, 1.4], vertical_alignment="bottom")
    name = columns[0].selectbox(
        "Dataset", workspace.dataset_names(), key="dataset", bind="query-params"
    )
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
    dataset = workspace.dataset(name)
    # Most of BIRD-SQL's questions may be on databases that are absent.
    tasks = sorted(
        dataset.search(search), key=lambda t: Obstacle.NO_DATABASE in obstacles_of(dataset, t)
    )
    part = _MODES[mode] if agent.external else _PARTS[user.external]
    links = " You will get a link for each seat." if agent.external and user.external else ""
    st.caption(f"{len(tasks):,} of {len(dataset.tasks):,} tasks. {part}{links}")
    own_question(workspace, dataset, mode, patience)
    try:
        seats = workspace.seats(agent.name, user.name)
    except InputError as error:
        show(note(str(error), "fail"))
        page_link(SET_UP, "Set up a model")
        return
    if not tasks:
        none = "This dataset has no tasks. You can explore it, or ask a question of your own."
        empty_state(
            "No task matches. Try fewer words, or another dataset." if dataset.tasks else none
        )
    flaws = _flaws(workspace, name)
    shown = f"shown:{name}:{search}"
    count = st.session_state.get(shown, _PAGE_SIZE)
    unfinished = _unfinished(workspace, name, mode, seats)
    for task in tasks[:count]:
        budget = amount(starting_budget(task, mode, patience), mode)
        if _task_card(
            dataset, task, agent.name, budget, unfinished.get(task.key), flaws.get(task.key, [])
        ):
            start_task(workspace, name, task, seats, mode, patience)
    if len(tasks) > count:
        st.button(
            "Show more", on_click=lambda: st.session_state.update({shown: count + _PAGE_SIZE})
        )
    page_link(SET_UP, "Import another dataset", "upload", tab="Datasets")


def _player(column: DeltaGenerator, workspace: Workspace, seat: Seat) -> Player:
    players = players_for(workspace, seat)
    name = column.selectbox(
        seat.capitalize(),
        players,
        format_func=lambda name: players[name].label,
        key=f"{seat}-seat",
        bind="query-params",
    )
    return players[name]


def _flaws(workspace: Workspace, dataset: str) -> dict[str, list[Kind]]:
    """What the last check held against each task. Its evidence stays on the Set-up page."""
    report = workspace.last_check(dataset)
    flaws: dict[str, list[Kind]] = {}
    for finding in report.findings if report else ():
        if not finding.kind.is_warning:
            flaws.setdefault(f"{finding.database}/{finding.task}", []).append(finding.kind)
    return flaws


def _unfinished(workspace: Workspace, dataset: str, mode: Mode, seats: Seats) -> dict[str, Session]:
    """The latest recent session that is still open, for each task that has one."""
    own = (
        s for s in workspace.recent_sessions(_PAGE_SIZE) if workspace.guest or not s.started.owner
    )
    views = [(session, session.view()) for session in own]
    return {
        f"{view.database}/{view.task}": session
        for session, view in reversed(views)
        if (view.dataset, view.mode, view.seats) == (dataset, mode, seats)
        and not view.state.finished
    }


def _task_card(
    dataset: Dataset,
    task: Task,
    agent: str,
    budget: str,
    unfinished: Session | None,
    flaws: Sequence[Kind],
) -> bool:
    obstacles = obstacles_of(dataset, task)
    playable = Obstacle.NO_DATABASE not in obstacles
    kind = "Changes the database" if task.is_management else "Query"
    tags = [
        tag(each) for each in (task.selected_database, kind, task.difficulty_tier, budget) if each
    ]
    tags += [tag(wording, "scripted")] if (wording := wording_label(question_by(task))) else []
    tags += [tag(_OBSTACLES[obstacle], "fail") for obstacle in obstacles]
    tags += [tag(kind.label, "fail") for kind in dict.fromkeys(flaws)]
    reason = (obstacles[0] if playable else Obstacle.NO_DATABASE).explanation if obstacles else ""
    if playable and (unfit := agent_of(agent).why_unplayable(task)):
        playable, reason = False, unfit
    text, action = st.container(border=True).columns([8, 1], vertical_alignment="center")
    with text:
        show(
            html(
                '<b>{}</b>{}<div class="bp-text">{}</div><div class="bp-quiet">{}</div>',
                task.instance_id,
                joined(tags),
                task.request,
                reason,
            )
        )
    if unfinished:
        action.page_link(
            PLAY,
            label="Resume",
            query_params=session_link(unfinished),
            icon=":material/arrow_forward:",
            icon_position="right",
        )
    label = "Explore" if obstacles and playable else "Play"
    return action.button(label, key=f"play:{task.key}", disabled=not playable, width="stretch")
