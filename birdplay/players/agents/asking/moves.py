"""Ask about the candidates while that can help, and then submit the best that is left."""

from collections.abc import Sequence
from dataclasses import dataclass

from birdplay.errors import ModelReplyError
from birdplay.players.agents.asking.questioner import Questioner, Ruling
from birdplay.players.agents.kind import Decision
from birdplay.players.agents.questions import why_not_ask
from birdplay.session.actions import Action, Tool
from birdplay.session.inquiry import LETTERS, Group, Inquiry, Question, inquiries, lettered
from birdplay.session.view import AgentView
from birdplay.settings import MAX_MODEL_TURNS
from birdplay.solvers.solver import Answer

_MOST_IN_VAIN = 2
"""After so many answers in a row that rule nothing out, a model's questions are not helping."""


def begun(answer: Answer, *, scripted: bool) -> Inquiry | None:
    """None unless its candidates give several results."""
    if not answer.trace or len(found := answer.candidates or ()) < 2:
        return None
    groups = tuple(Group(sql=each[0], votes=len(each)) for each in found[: len(LETTERS)])
    return Inquiry(trace=answer.trace, scripted=scripted, groups=groups)


def under_way(view: AgentView, agent: str) -> Inquiry | None:
    """A fork does not take over another agent's, whose candidates may come of the answer key."""
    last = view.steps[-1:]
    found = inquiries([step for step in last if step.by in ("", agent)]).values()
    return next((each for each in found if not each.outcome), None)


@dataclass(frozen=True)
class Asking:
    view: AgentView
    questioner: Questioner

    def weighed(self, inquiry: Inquiry) -> tuple[Inquiry, str]:
        """The inquiry with its last answer weighed, and what the agent thinks of that."""
        ruling = Ruling([], "The question was not answered.")
        if inquiry.questions[-1].answer:
            try:
                ruling = self.questioner.ruling(inquiry)
            except ModelReplyError:
                ruling = Ruling([], "The model gave no readable verdict on the answer.")
        out = lettered(ruling.ruled_out) if ruling.ruled_out else "nothing"
        inquiry = inquiry.with_last(ruled_out=tuple(ruling.ruled_out), reason=ruling.reason)
        if not inquiry.left:
            inquiry = inquiry.ended("No candidate fits the answers, so it solved again with them.")
        return inquiry, f"The answer rules out {out}. {ruling.reason}".strip()

    def move(self, inquiry: Inquiry) -> Decision:
        """A question, or else the submission."""
        found = self._question(inquiry)
        if isinstance(found, Question):
            point = f" on “{found.about}”" * bool(found.about)
            return Decision(
                Action.of(Tool.ASK_USER, question=found.text),
                f"The candidates {lettered(found.between)} disagree{point}, so I ask.",
                inquiry.trace,
                inquiries=(inquiry.with_question(found),),
            )
        best, *others = inquiry.left
        if others:
            why, which = f"{found} ", f"the best of the {len(inquiry.left)} results that are left"
        else:
            why, which = "", "the one result that is left"
        return Decision(
            Action.of(Tool.SUBMIT_SQL, sql=inquiry.groups[best].sql),
            f"{why}I submit {LETTERS[best]}, {which}.",
            inquiry.trace,
            inquiries=(inquiry.ended(f"{why}It submitted {LETTERS[best]}, {which}."),),
        )

    def _question(self, inquiry: Inquiry) -> Question | str:
        """Or else why there is none."""
        view, state = self.view, self.view.state
        if reason := why_not_ask(view):
            return reason
        if not inquiry.scripted:
            if len(view.steps) + 1 + state.phase_count - state.phases_passed > MAX_MODEL_TURNS:
                return "The turns that are left are needed for submitting."
            if _in_vain(inquiry.questions):
                return f"The last {_MOST_IN_VAIN} answers ruled nothing out."
        try:
            return self.questioner.question(inquiry) or "There is nothing more to ask the user."
        except ModelReplyError:
            return "The model worded no question that the user could answer."


def _in_vain(questions: Sequence[Question]) -> bool:
    return sum(not each.ruled_out for each in questions[-_MOST_IN_VAIN:]) == _MOST_IN_VAIN
