"""Runs that are not finished: their progress, and the way to stop or resume them."""

import itertools
from collections.abc import Callable, Sequence

import streamlit as st

from birdplay.players.agents.outside import is_outside
from birdplay.players.agents.python import is_python
from birdplay.runs.run import Run
from birdplay.workspace.runs.service import Runs
from components.text import counted, html, literal, show

_SECONDS = 1.0
_MOST_OUTSIDE = 3


def unfinished(runs: Runs, listed: Sequence[Run]) -> Callable[[], None]:
    """Gives what keeps the progress up to date. Call that last."""
    groups: dict[str, list[Run]] = {}
    for run in reversed(listed):
        groups.setdefault(run.group, []).append(run)
    places, shown_outside = [], itertools.count()
    for name, group in reversed(groups.items()):
        if not (left := sum(run.left for run in group)):
            continue
        first, outside = group[0], is_outside(group[0].agent)
        under_way = runs.under_way(first)
        # Whoever is building an agent leaves many runs unfinished, and no button could resume one.
        if outside and not (under_way and next(shown_outside) < _MOST_OUTSIDE):
            continue
        row = st.container(horizontal=True, vertical_alignment="center", key=f"group-{name}")
        if under_way:
            stop = "Stop waiting" if outside else "Cancel"
            row.button(stop, key=f"stop:{name}", on_click=runs.cancel, args=(first.id,))
            places.append((row, group))
            continue
        if is_python(first.agent):
            why = f"Pages run no Python, so resume the run {first.id} where you started it."
        else:
            if row.button("Resume", key=f"resume:{name}"):
                runs.play_in_background(first.id)
                st.rerun()
            why = runs.stopped_by(first) or next(filter(None, (run.outage for run in group)), "")
        said = f"{_name(group)}: stopped with {counted(left, first.unit)} left. {why}"
        with row:
            show(html('<div class="bp-text" role="status">{}</div>', said))

    def watch() -> None:
        for row, group in places:
            with row:
                _progress(runs, group)

    return watch


@st.fragment(run_every=_SECONDS)
def _progress(runs: Runs, drawn: list[Run]) -> None:
    """The page is drawn again each time that a run of the group is finished."""
    group = runs.group(drawn[0]) if runs.under_way(drawn[0]) else []
    if [bool(run.left) for run in group] != [bool(run.left) for run in drawn]:
        st.rerun()
    total = sum(len(run.tasks) for run in group)
    done = total - sum(run.left for run in group)
    st.progress(done / total, literal(f"{_name(group)}: {done:,} of {total:,} {group[0].unit}s"))
    if waiting := runs.waiting(drawn[0]):
        show(html('<div class="bp-quiet" role="status">{}</div>', waiting))


def _name(group: Sequence[Run]) -> str:
    first = group[0]
    name = first.title if len(group) == 1 else f"{first.player}, {len(group)} runs"
    return f"{name} on {first.dataset}"
