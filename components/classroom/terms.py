"""What the host and the guests are both told of an assignment."""

from markupsafe import Markup

from birdplay.players.registry import user_of
from birdplay.session.assignment import Assignment
from components.text import joined, tag
from components.widgets.local_time import local_time


def timing(assignment: Assignment) -> str:
    if not assignment.closes:
        return "Live"
    return f"{'Closes' if assignment.is_open else 'Closed'} {local_time(assignment.closes)}"


def term_tags(assignment: Assignment) -> Markup:
    terms, user = assignment.terms, user_of(assignment.terms.user)
    return joined(
        [
            tag(timing(assignment), "pass" * assignment.is_open),
            tag(f"{terms.mode.label}, patience {terms.patience}"),
            tag(user.title) * user.uses_model,
            tag("Hints") * assignment.hints,
        ]
    )
