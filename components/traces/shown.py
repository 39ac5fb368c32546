"""A trace as its page knows it, and the small pieces that every panel draws from that."""

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlencode

from markupsafe import Markup

from birdplay.db.catalog import Table
from birdplay.players.registry import agent_of
from birdplay.session.inquiry import Inquiry
from birdplay.solvers.stages.trace import PipelineTrace, Stage
from birdplay.workspace.traces.judging import Review
from components.search.query import block, result_markup
from components.shell.page import SEARCH, SQL
from components.text import counted, html, tag
from components.widgets.clicks import link

OUTPUT, CALLS, EDIT = VIEWS = "Output", "Prompts and replies", "Edit and run on"
QUESTION, ASKED, ANSWER = "(question)", "(asked)", ""
"""In the place of a stage's name, for the parts of the flow that are no stages."""
TITLES = {QUESTION: "Question", ASKED: "Ask the user", ANSWER: "Answer"}


@dataclass(frozen=True)
class Shown:
    trace: PipelineTrace
    under_way: bool
    review: Review | None
    """None without gold, and until the gold has been asked."""
    tables: Sequence[Table]
    """Empty while it is under way, or if its database is gone."""
    original: PipelineTrace | None
    """The trace that it is an edited copy of, if that is still stored."""
    inquiry: Inquiry | None = None
    """In a session, what the agent asked the user about the candidates."""

    @property
    def parts(self) -> list[str]:
        """Those of the flow, by name."""
        stages = (each.name for each in self.trace.stages)
        return [QUESTION, *stages, *[ASKED] * bool(self.inquiry), ANSWER]

    @property
    def answer(self) -> str | None:
        """The pipeline's choice, unless the user's answers led the agent to another candidate."""
        if self.inquiry and self.inquiry.submitted is not None:
            sql = self.inquiry.groups[self.inquiry.submitted].sql
            return sql if sql in self.trace.results else self.trace.sql
        return self.trace.sql

    @property
    def is_scripted(self) -> bool:
        return not agent_of(self.trace.model).uses_model

    def address(self, stage: str = "", **more: object) -> str:
        return urlencode({"trace": self.trace.id} | ({"stage": stage} if stage else {}) | more)

    def link(self, label: str, stage: str = "", style: str = "", **more: object) -> Markup:
        return link(label, SEARCH, self.address(stage, **more), style)

    def call_link(self, label: str, stage: Stage, place: int | None, style: str = "") -> Markup:
        """Plain text if there is no such call."""
        if place is None:
            return html('<span class="{}">{}</span>', style, label)
        return self.link(label, stage.name, style, view=CALLS, call=place + 1)

    def state(self, sql: str) -> tuple[str, str, str]:
        """A query's style, sign and words."""
        if self.review and sql in self.review.right:
            return "pass", "✓", "right"
        if self.trace.results[sql].error:
            return "fail", "!", "does not run"
        return ("fail", "✗", "wrong") if self.review else ("", "•", "runs")

    def verdict(self, sql: str) -> Markup:
        style, sign, words = self.state(sql)
        return tag(f"{sign} {words}", style) if style else Markup()

    def rows(self, sql: str) -> str:
        result = self.trace.results[sql]
        return "" if result.error else counted(result.rows, "row")

    def query(self, sql: str) -> Markup:
        """With its result, and the way to the SQL page."""
        where = self.trace.problem.model_dump(include={"dataset", "database"})
        opener = link("Open in SQL", SQL, urlencode({**where, "sql": sql}))
        result = result_markup(self.trace.results[sql])
        return html('{}<div class="bp-opener">{}</div>{}', block(sql), opener, result)


def spent(stage: Stage) -> str:
    """A script has no tokens."""
    usage = stage.usage
    tokens = usage.input_tokens + usage.output_tokens
    parts = (
        counted(len(stage.calls), "call") * bool(stage.calls),
        counted(tokens, "token") * bool(tokens),
        duration(stage.seconds) * (stage.output is not None and not stage.skipped),
    )
    return " · ".join(filter(None, parts))


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f}\u00a0ms" if seconds < 1 else f"{seconds:,.1f}\u00a0s"
