"""Draw again only the part of a page in which somebody has acted."""

from collections.abc import Callable

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

_FAILURE = "failure-of-a-part"


def part(draw: Callable[[], None]) -> None:
    """A fragment whose errors are raised in its page, which knows how to show them."""

    @st.fragment
    def fragment() -> None:
        try:
            draw()
        except Exception as error:
            st.session_state[_FAILURE] = error
            if _is_partial():
                st.rerun()

    if _FAILURE not in st.session_state:
        fragment()
    if failure := st.session_state.pop(_FAILURE, None):
        raise failure


def _is_partial() -> bool:
    """Whether only some part of the page is being drawn."""
    context = get_script_run_ctx()
    return bool(context and context.fragment_ids_this_run)
