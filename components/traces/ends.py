"""The two ends of the flow: what the pipeline was asked, and what it answered."""

from collections.abc import Iterator

from markupsafe import Markup

from birdplay.players.registry import proposer_label
from birdplay.session.inquiry import Inquiry
from birdplay.solvers.options import option_terms
from birdplay.solvers.registry import SOLVERS
from birdplay.solvers.stages import summaries
from birdplay.solvers.stages.pipeline import Pipeline
from birdplay.solvers.stages.trace import PipelineTrace, Stage
from birdplay.workspace.traces.judging import Review
from components.search.inquiry import inquiry_markup
from components.search.query import block
from components.shell.page import SEARCH
from components.text import heading, html, joined, quiet, table, tag
from components.traces.outputs import differences, groups_markup
from components.traces.shown import Shown
from components.widgets.clicks import link


def question_markup(shown: Shown) -> Iterator[Markup]:
    trace, problem = shown.trace, shown.trace.problem
    yield block(problem.question, "bp-text")
    if said := "\n".join([problem.hint, *map("\n→ ".join, problem.clarified)]).strip():
        yield heading("What it was told") + block(said, "bp-text")
    if problem.knowledge:
        yield heading("The knowledge that it was given") + block(problem.knowledge, "bp-text")
    solver = SOLVERS.get(trace.pipeline)
    facts = {
        "Replies by": proposer_label(trace.model),
        "Database": f"{problem.dataset} · {problem.database} · {problem.dialect.label}",
        "Begun": f"{trace.at:%Y-%m-%d %H:%M} UTC",
        "Seed": str(trace.seed),
        "Options": ", ".join(option_terms(solver.options, trace.options)) if solver else "",
        "The model took": str(trace.usage) if trace.usage.calls else "",
        "Calls": f"{sum(len(each.calls) for each in trace.stages):,}, of which "
        f"{trace.longest_chain} had to wait for one another",
        "Trace": trace.id,
    }
    yield heading("About this trace")
    yield table((), ((name, each) for name, each in facts.items() if each), "bp-facts")


def asked_markup(shown: Shown, inquiry: Inquiry) -> Markup:
    trace = shown.trace

    def members(rank: int) -> Markup:
        sql = inquiry.groups[rank].sql
        group = next((own for own in trace.votes if any(each.sql == sql for each in own)), [])
        return quiet(", ".join(each.name for each in group))

    return inquiry_markup(inquiry, trace.problem.dialect, members)


def answer_markup(shown: Shown, earlier: Review | None) -> Iterator[Markup]:
    """`earlier` is the gold's word on the original of an edited copy."""
    trace, review = shown.trace, shown.review
    if shown.original and not shown.under_way:
        yield from _changes(shown, shown.original, earlier)
    if shown.under_way or not (answer := shown.answer):
        yield quiet("It has no answer yet." if trace.why_stopped else "It wrote no SQL.")
    else:
        own = "Its answer so far" if trace.why_stopped else "Its answer"
        yield heading(own if answer == trace.sql else "Submitted after asking the user")
        yield shown.query(answer)
        if review and answer not in review.right:
            yield heading("Where it differs from the gold")
            yield differences(shown, answer, ";\n".join(review.gold), ("Answer", "Gold"))
        if len(trace.candidates) > 1:
            yield heading("Beside a majority vote")
            yield quiet("The candidates that run, by result. A vote would take the first.")
            yield groups_markup(shown, trace.votes)
    solver = SOLVERS.get(trace.pipeline)
    disclaimer = [solver.disclaimer] if isinstance(solver, Pipeline) else []
    yield heading("What stands in for the paper’s parts")
    yield joined(map(quiet, [*trace.stand_ins, *disclaimer]))


def _changes(shown: Shown, original: PipelineTrace, earlier: Review | None) -> Iterator[Markup]:
    trace = shown.trace
    rows: list[tuple[str, ...]] = [
        (
            shown.link(each.name, each.name) + (tag("edited", "scripted") if each.edited else ""),
            summaries.summary(original, was) if (was := original.stage(each.name)) else "not run",
            html("{}{}", summaries.summary(trace, each), quiet(_difference(original, each))),
        )
        for each in summaries.changed(original, trace)
    ]
    dropped = (each for each in original.stages if not trace.stage(each.name))
    rows += [(html("{}", e.name), summaries.summary(original, e), "not run") for e in dropped]
    if earlier and shown.review:
        before, after = earlier.diagnosis.headline, shown.review.diagnosis.headline
        rows.append((html("<b>The answer</b>"), before, after))
    yield heading("What the edit changed")
    yield table(("", link("The original", SEARCH, f"trace={original.id}"), "This copy"), rows)
    if trace.sql == original.sql:
        yield quiet("The answer’s SQL is the same.")
    elif trace.sql and original.sql:
        yield differences(shown, original.sql, trace.sql, ("The original’s answer", "This one"))


def _difference(original: PipelineTrace, stage: Stage) -> str:
    was = original.stage(stage.name)
    return summaries.difference(was.output if was else None, stage.output)
