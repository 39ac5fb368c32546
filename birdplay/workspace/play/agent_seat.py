"""The agent's seat of a session."""

from collections.abc import Callable
from dataclasses import replace

from birdplay.session.view import AgentView, Step
from birdplay.workspace.access.redaction import Redaction


class AgentSeat:
    """All that an agent holds. Neither its results nor its errors hold a secret."""

    def __init__(
        self, view: Callable[[], AgentView], act: Callable[..., Step], redaction: Redaction
    ) -> None:
        self._view, self._act, self._redaction = view, act, redaction

    def view(self) -> AgentView:
        with self._redaction.errors():
            view = self._view()
        if pause := view.state.pause:
            return replace(view, state=replace(view.state, pause=self._redaction.text(pause)))
        return view

    def act(self, tool: str, /, **args: str) -> Step:
        """A step that the rules refuse is not accepted, and is free."""
        with self._redaction.errors():
            return self._act(tool, **args)
