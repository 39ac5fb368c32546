"""What a script asks about a task's terms, and whether an agent can afford to ask."""

from collections.abc import Sequence

from birdplay.session.actions import Tool
from birdplay.session.view import AgentView
from birdplay.tasks.knowledge import KnowledgeEntry
from birdplay.tasks.task import Ambiguity, Task

# A label such as "order" is not a word of the request, so it is asked about by its type.
_QUESTIONS = {
    "sort": "How should the rows be sorted?",
    "decimal": "How should the numbers be rounded?",
    "null": "What should I do about missing values?",
    "join": "Should unmatched rows be kept?",
    "distinct": "Should duplicates be removed?",
    "rank": "What should happen with ties?",
    "divide_zero": "What should happen on division by zero?",
    "knowledge": "How do you define “{}”?",
}
_USUAL_QUESTION = "What do you mean by “{}”?"


def question_about(ambiguity: Ambiguity) -> str:
    return _QUESTIONS.get(ambiguity.kind, _USUAL_QUESTION).format(ambiguity.term)


def why_not_ask(view: AgentView) -> str | None:
    """None if the rules allow a question, and it leaves enough to submit in each phase."""
    state = view.state
    reserve = view.price(Tool.SUBMIT_SQL) * (state.phase_count - state.phases_passed)
    if reserve and state.budget_left - reserve < view.price(Tool.ASK_USER):
        return "The coins that are left are needed for submitting."
    return "The rules allow no more questions." if view.refusal(Tool.ASK_USER) else None


def clear_answers(task: Task, knowledge: Sequence[KnowledgeEntry]) -> dict[str, str]:
    """With nobody to ask, the clear query and the terms it names answer every question."""
    said, unread = task.query, list(knowledge)
    while named := [each for each in unread if each.knowledge.lower() in said.lower()]:
        said = " ".join([said, *(f"{each.description} {each.definition}" for each in named)])
        unread = [each for each in unread if each not in named]
    return {question_about(each): said for each in task.ambiguities}
