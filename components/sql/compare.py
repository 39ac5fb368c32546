"""The SQL page's Compare tab: hold one result, and score any other against it."""

import threading
from dataclasses import dataclass, replace

import streamlit as st

from birdplay.db.result import Result
from birdplay.debugging.alignment import Alignment, align
from birdplay.errors import BirdplayError
from birdplay.metrics.scores import Scores
from birdplay.workspace.access.guest import AnyWorkspace
from birdplay.workspace.data.console import Ran
from components.text import empty_state, html, note, show
from components.widgets.differences import aligned_results
from components.widgets.live import Slow
from components.widgets.scores import scores_markup


@dataclass(frozen=True, eq=False)
class _Held:
    sql: str
    result: Result


def compare_tab(workspace: AnyWorkspace, ran: Ran | None) -> None:
    """What is held stays when the database changes, so that two databases can be compared."""
    last = _Held(ran.sql, rows) if ran and (rows := ran.last_rows) else None
    held: _Held | None = st.session_state.get("held")
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        if st.button("Hold this result as the gold", disabled=not last):
            held = st.session_state["held"] = last
        ignore = st.toggle("Ignore extra columns", help="They then do not count against EXP.")
        if held:
            show(html('<div class="bp-quiet bp-one-line">The gold: {}</div>', held.sql[:300]))
    if not held or not last or held.result is last.result:
        first = (
            "Now run other SQL," if held else "Run a query and hold its result. Then run another,"
        )
        empty_state(f"{first} and the two results are compared here.")
        return

    def work(cancel: threading.Event) -> tuple[Alignment, Scores]:
        gold, predicted = (replace(each.result, sql=(each.sql,)) for each in (held, last))
        scores = workspace.compare(gold, predicted, ignore_extra_columns=ignore, cancel=cancel)
        return align(last.result, held.result, None, ordered=False), scores

    found = Slow.of("compare").get("Comparing…", (held, last.result, ignore), work)
    if isinstance(found, BirdplayError):
        show(note(str(found), "fail"))
    elif found:
        if held.result.truncated or last.result.truncated:
            show(note("Truncated: only the rows that were fetched are compared."))
        left, right = st.columns(2, gap="medium")
        with left:
            aligned_results(found[0], "compare")
        with right:
            show(scores_markup(found[1]))
