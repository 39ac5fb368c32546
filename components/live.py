"""Draw the page again when something outside it has changed."""

from collections.abc import Callable

import streamlit as st

from birdplay.errors import BirdplayError
from birdplay.jobs import Job
from components.text import html, show

_SECONDS = 0.5


def watch(changed: Callable[[], bool], job: Job | None = None, doing: str = "") -> None:
    """Shows what the `job` is `doing`, and for how long.

    Call it last: Streamlit can drop the rest of a page when a fragment's run follows hard on it.
    """

    @st.fragment(run_every=_SECONDS)
    def glance() -> None:
        try:
            stale = changed()
        except BirdplayError:
            stale = True  # The whole page will meet the error too, and knows how to show it.
        if stale:
            st.rerun()
        if job:
            show(html('<div class="bp-quiet bp-busy">{} {} s</div>', doing, f"{job.seconds:.0f}"))

    glance()
