"""How far the team agrees, and one task's differences side by side."""

from collections.abc import Iterator
from functools import partial

from markupsafe import Markup

from birdplay.annotation.agreement import TITLES as FIGURES
from birdplay.annotation.draft import Status
from birdplay.annotation.draft_fields import TITLES
from birdplay.annotation.label import Label
from birdplay.annotation.management.drafted import DraftCheck
from birdplay.annotation.settling import NOBODY, Review, Row
from birdplay.errors import InputError
from birdplay.tasks.task import WrittenAnswer
from birdplay.workspace.access.allowed import AnyAnnotations
from components.annotate.context import Context
from components.annotate.labels import summary
from components.annotate.queue import progress_bar, task_link
from components.annotate.tab_state import REVIEW
from components.text import (
    counted,
    empty_state,
    figures,
    heading,
    html,
    note,
    quiet,
    show,
    table,
    tag,
)
from components.widgets.autosave_form import block, button, row

_METHOD = (
    "Span F1 pairs two annotators’ spans where they overlap. Krippendorff’s alpha is over the "
    "ambiguities that at least two marked: 1 is full agreement, and 0 is chance. Labels that came "
    "with the dataset count too."
)


def team_tab(team: AnyAnnotations, name: str) -> None:
    if progress := team.progress():
        rows = ((n, *(each[s] for s in Status), progress_bar(each)) for n, each in progress.items())
        show(table(("Annotator", *map(str.capitalize, Status), ""), rows, "bp-team"))
    agreement = team.agreement(name)
    if unseen := team.blind and len(team.reviews()) - agreement.tasks:
        waiting = counted(unseen, "task")
        show(
            quiet(f"The team works blind: {waiting} will count once you have done or skipped them.")
        )
    if not agreement.tasks:
        if not unseen:
            empty_state("Once two annotators have done the same task, their agreement shows here.")
        return
    values = {title: str(getattr(agreement, name)) for name, title in FIGURES.items()}
    show(figures({"Tasks done by several": f"{agreement.tasks:,}", **values}) + quiet(_METHOD))
    reviews = sorted(team.reviews(name).items(), key=lambda each: not each[1].open_rows)
    listed = (
        (task_link(key, key, view=REVIEW), ", ".join(review.drafts), _state(review))
        for key, review in reviews
    )
    show(html('<div class="bp-scroll low">{}</div>', table(("Task", "Done by", ""), listed)))


def review_view(context: Context) -> None:
    try:
        review = context.team.review(context.editor.key, context.editor.annotator)
    except InputError as error:
        empty_state(str(error))
        return
    if not review or len(review.drafts) < 2:
        said = "Once two have done it, their differences are settled here."
        for name in review.drafts if review else ():
            said = f"Only {name} has done this task, so that version holds. {said}"
        empty_state(said)
        return
    header = []
    for name in review.drafts:
        take = button("Take the rest", "settle", None, name) if review.open_rows else ""
        header.append(row([html("<b>{}</b>", name), take]))
    rows = (list(_cells(review, each)) for each in sorted(review.rows, key=lambda r: r.agreed))
    draft = review.settled() or context.editor.draft
    request = html('<div class="bp-question bp-text">{}</div>', draft.request)
    listed = table(("", *header), rows, "bp-review")
    context.draw("review", block([_verdict(context, review), request, listed], "bp-tall"))


def _verdict(context: Context, review: Review) -> Markup:
    if left := len(review.open_rows):
        return note(
            f"{counted(left, 'difference')} to settle. Until then no version is exported.", "fail"
        )
    check = partial(context.team.faults, context.editor.key, review)
    checking = "Checking the settled task…"
    faults = context.slow.get(checking, (context.editor.key, context.team.version), check)
    if faults == []:
        return note("✓ Settled. What is marked below is what is exported.", "pass")
    if isinstance(faults, list):
        return note(
            f"These choices make no sound task, so it is held back. {' '.join(faults)}", "fail"
        )
    return note(str(faults), "fail") if faults else quiet(checking)


def _state(review: Review) -> Markup:
    if review.open_rows:
        return tag(f"{counted(len(review.open_rows), 'difference')} to settle", "fail")
    if (settled := review.settled()) and settled.faults:
        return tag("held back", "fail")
    return tag("settled" if review.differences else "they agree", "pass")


def _cells(review: Review, each: Row) -> Iterator[Markup]:
    chosen = review.choices.get(each.key)
    title = TITLES[each.field] if each.field else "they agree" if each.agreed else "they differ"
    drop = button("Leave it out", "settle", each.key, NOBODY, style="switch", on=chosen == NOBODY)
    yield block([heading(title), "" if each.field or each.agreed else row([drop])])
    for name, value in each.values.items():
        take = button("Take this", "settle", each.key, name, style="switch", on=chosen == name)
        yield block([*_version(value), "" if each.agreed else row([take])], "tight")


def _version(value: object) -> Iterator[Markup]:
    if isinstance(value, Label):
        yield html("<div>{}</div>", summary(value))
        yield html('<div class="bp-code">{}</div>', value.sql_snippet)
        yield html('<div class="bp-text">{}</div>', value.clarification)
        yield from (quiet(f"Or: {each.meaning} ({each.sql_snippet})") for each in value.readings)
    elif isinstance(value, WrittenAnswer):
        yield from map(quiet, value.questions)
        yield html('<div class="bp-text">{}</div>', value.answer)
        yield quiet(f"It settles “{value.term}”.") * bool(value.term)
    elif value in (None, "", ()):
        yield quiet("None.")
    elif isinstance(value, tuple) and isinstance(value[0], DraftCheck):
        listed = "\n\n".join(f"-- {each.check.title}\n{each.check.sql}" for each in value)
        yield html('<div class="bp-code">{}</div>', listed)
    else:
        text = ", ".join(map(str, value)) if isinstance(value, tuple) else value
        yield html('<div class="bp-text">{}</div>', text)
