"""The user's seat of a session, for a person."""

from collections.abc import Callable
from dataclasses import dataclass

from birdplay.errors import ConflictError, InputError
from birdplay.players.driver import Driver
from birdplay.players.registry import user_of
from birdplay.players.users.brief import Brief, brief
from birdplay.session.answers import record_answer
from birdplay.session.events import Answer, Judged, Replied, Route
from birdplay.session.view import AgentView
from birdplay.settings import MAX_QUESTION_CHARACTERS
from birdplay.tasks.textfiles import storable

_MOST_SUGGESTIONS = 3
_REFUSAL = "Sorry, I can’t answer that."
_FAIR = (Route.LOC, "")


@dataclass(frozen=True)
class UserSeat:
    """An answer's `to` is the position of the step that it answers. By default that is the open
    one. If it is no longer open, `ConflictError` is raised.
    """

    _view: Callable[[], AgentView]
    _driver: Callable[[], Driver]

    def brief(self) -> Brief:
        driver, phase = self._driver(), self._view().state.phase
        return brief(driver.started.task, driver.referee.described, phase, driver.script)

    def suggestions(self) -> list[str]:
        """What the scripted user could say to the open question, the likeliest first."""
        return [each.text for each in self._suggested(self._view())]

    def reply(self, text: str, *, to: int | None = None) -> None:
        view = self._view()
        if not (text := checked_text(text)):
            raise InputError("The reply is empty.")
        suggested = self._suggested(view)
        if taken := next((each for each in suggested if each.text == text), None):
            reply = taken.model_copy(update={"source": f"a suggestion from {taken.source}"})
        else:
            route, subject = (suggested[0].route, suggested[0].subject) if suggested else _FAIR
            reply = Replied(text=text, route=route, subject=subject, source="their own words")
        self._record(view, reply, to)

    def refuse(self, *, to: int | None = None) -> None:
        view = self._view()
        subject = next((each.subject for each in self._suggested(view)), "")
        self._record(view, Replied(text=_REFUSAL, route=Route.UNA, subject=subject), to)

    def judge(self, accepted: bool, comment: str = "", *, to: int | None = None) -> None:
        """Accept or reject what the agent returned for one's own question."""
        self._record(self._view(), Judged(accepted=accepted, comment=checked_text(comment)), to)

    def _suggested(self, view: AgentView) -> list[Replied]:
        if view.state.open_question is None or view.own_question:
            return []
        script = self._driver().script(view.state.phase)
        return script.suggestions(view.state.open_question)[:_MOST_SUGGESTIONS]

    def _record(self, view: AgentView, answer: Answer, to: int | None) -> None:
        if not user_of(view.seats.user).external:
            raise InputError(f"The user’s seat is held by {view.seats.user}, not by a person.")
        step = view.awaited
        if to is not None and (step is None or step.position != to):
            raise ConflictError
        if step is None or view.state.open_proposal != isinstance(answer, Judged):
            what = "submission to judge" if isinstance(answer, Judged) else "question to answer"
            raise InputError(f"There is no {what}.")
        record_answer(self._driver().log, step.position, answer)


def checked_text(text: str) -> str:
    if len(text) > MAX_QUESTION_CHARACTERS:
        raise InputError(f"That is over the limit of {MAX_QUESTION_CHARACTERS:,} characters.")
    return storable(text.strip())
