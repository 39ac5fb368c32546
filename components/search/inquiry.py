"""What a solver asked the user about its candidates, and which of them the answers ruled out."""

from collections.abc import Callable, Iterator

from markupsafe import Markup

from birdplay.session.inquiry import LETTERS, Inquiry, Question, lettered
from birdplay.tasks.dataset import Dialect
from components.search.query import block
from components.text import counted, heading, html, joined, note, quiet, tag
from components.widgets.differences import clause_table


def inquiry_markup(inquiry: Inquiry, dialect: Dialect, members: Callable[[int], Markup]) -> Markup:
    """`members` names the candidates of the group of a rank."""
    lead = f"The candidates gave {len(inquiry.groups)} different results, lettered by rank."
    if inquiry.questions and inquiry.scripted:
        lead += " A script, and no model, worded the questions and weighed the answers."
    questions = (
        joined(_exchange(inquiry, number, each, dialect))
        for number, each in enumerate(inquiry.questions, 1)
    )
    return html(
        '<div id="inquiry">{}{}{}{}{}</div>',
        note(inquiry.outcome or "The last question below is still open."),
        quiet(lead),
        joined(questions),
        heading("The results"),
        joined(_group(inquiry, rank, members(rank)) for rank in range(len(inquiry.groups))),
    )


def _exchange(
    inquiry: Inquiry, number: int, question: Question, dialect: Dialect
) -> Iterator[Markup]:
    from birdplay.db.clauses import differing_clauses  # sqlglot is slow to import.

    first, second = (inquiry.groups[rank].sql for rank in question.between)
    point = f" on “{question.about}”" * bool(question.about)
    yield heading(f"{number}. {lettered(question.between)} disagree{point}")
    sides = [LETTERS[rank] for rank in question.between]
    yield clause_table(differing_clauses(first, second, dialect), sides)
    said = (("agent", "The agent asked", question.text), ("", "The user said", question.answer))
    bubble = (
        '<div class="bp-bubble {}"><div class="bp-who">{}</div><div class="bp-text">{}</div></div>'
    )
    yield html('<div class="bp-exchange">{}</div>', joined(html(bubble, *e) for e in said if e[2]))
    if question.ruled_out is not None:
        out = lettered(question.ruled_out) if question.ruled_out else "nothing"
        yield html('<div class="bp-text"><b>That ruled out {}.</b> {}</div>', out, question.reason)


def _fate(inquiry: Inquiry, rank: int) -> Markup:
    """Blank for a result that was neither submitted nor ruled out."""
    for number, question in enumerate(inquiry.questions, 1):
        if rank in (question.ruled_out or ()):
            return tag(f"ruled out by answer {number}", "fail")
    return tag("submitted", "pass") if rank == inquiry.submitted else Markup()


def _group(inquiry: Inquiry, rank: int, members: Markup) -> Markup:
    group = inquiry.groups[rank]
    return html(
        '<details class="bp-candidate"><summary><b>{}</b><span class="bp-one-line">{}</span>'
        "<span>{}</span></summary>{}{}</details>",
        LETTERS[rank],
        counted(group.votes, "candidate"),
        _fate(inquiry, rank) or tag("not ruled out"),
        block(group.sql),
        members,
    )
