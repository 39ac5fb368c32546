"""What every prompt says of the problem."""

from collections.abc import Sequence

from birdplay.solvers.problem import Problem


def told(problem: Problem, question: str = "", more_hints: Sequence[str] = ()) -> dict[str, str]:
    """`knowledge` and `question` are whole sections, each with a blank line after it."""
    said = (f"Asked “{asked}”, the user said: {reply}" for asked, reply in problem.clarified)
    hints = filter(None, (problem.hint, *said, *more_hints))
    return {
        "dialect": problem.dialect.label,
        "knowledge": section("What the terms mean", problem.knowledge),
        "question": section("The question", question or problem.question)
        + section("Hints", "\n".join(f"- {hint}" for hint in hints)),
    }


def section(title: str, body: str) -> str:
    return f"# {title}\n\n{body}\n\n" if body else ""
