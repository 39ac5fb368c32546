"""What every prompt says of the problem."""

from collections.abc import Sequence

from birdplay.solvers.problem import Problem


def told(problem: Problem, question: str = "", more_hints: Sequence[str] = ()) -> dict[str, str]:
    """`knowledge` and `question` are whole sections, each with a blank line after it.

    `as_example` is the question in the form of the prompts' examples, which a model then continues.
    """
    said = (f"Asked “{asked}”, the user said: {reply}" for asked, reply in problem.clarified)
    hints = list(filter(None, (problem.hint, *said, *more_hints)))
    question = question or problem.question
    return {
        "dialect": problem.dialect.label,
        "knowledge": section("What the terms mean", problem.knowledge),
        "question": section("The question", question)
        + section("Hints", "\n".join(f"- {hint}" for hint in hints)),
        "as_example": "\nHint: ".join([f"Question: {question}", *hints]),
    }


def section(title: str, body: str) -> str:
    return f"# {title}\n\n{body}\n\n" if body else ""
