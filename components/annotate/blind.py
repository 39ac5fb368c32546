"""Keep a session on another's draft from a blind annotator, on the pages that show sessions."""

import streamlit as st

from birdplay.errors import NotAllowedError
from birdplay.workspace.workspace import Workspace


def is_visible(workspace: Workspace, session_id: str | None) -> bool:
    """For a list. A tab in which nobody has given a name may be anybody's."""
    if not session_id or not (started := workspace.session(session_id).started).annotator:
        return True
    if started.dataset not in workspace.dataset_names():
        return True
    return not workspace.annotations(started.dataset).hides(started, _reader(workspace))


def require_visible(workspace: Workspace, session_id: str | None) -> None:
    """For a link. With no name it is let through, since a reload forgets the name."""
    if _reader(workspace) and not is_visible(workspace, session_id):
        raise NotAllowedError(
            "This session plays another’s draft, and the team works blind. "
            "Finish or skip the task to see it."
        )


def _reader(workspace: Workspace) -> str:
    return workspace.guest.name if workspace.guest else st.session_state.get("annotator", "")
