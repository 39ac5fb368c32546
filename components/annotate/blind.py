"""Keep a session on another's draft from a blind annotator, on the pages that show sessions."""

import streamlit as st

from birdplay.errors import NotAllowedError
from birdplay.workspace.access.guest import AnyWorkspace
from components.shell.cookies import recall


def is_visible(workspace: AnyWorkspace, session_id: str | None) -> bool:
    """For a list. A browser in which nobody has given a name may be anybody's."""
    return not (session_id and workspace.is_hidden(session_id, _reader(workspace)))


def require_visible(workspace: AnyWorkspace, session_id: str | None) -> None:
    """For a link."""
    if not is_visible(workspace, session_id):
        raise NotAllowedError(
            "This session plays another’s draft, and the team works blind. "
            "To see it, finish or skip the task on Annotate, under your name."
        )


def _reader(workspace: AnyWorkspace) -> str:
    """A reload forgets the tab's name, so the browser keeps the last one that was given."""
    if workspace.guest:
        return workspace.guest.name
    return st.session_state.get("annotator") or recall("annotator")
