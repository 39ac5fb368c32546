"""Link the question to the schema, classify it, write SQL as its class needs, and check that."""

from collections.abc import Sequence

from birdplay.db.catalog import Table
from birdplay.solvers.din import replies
from birdplay.solvers.din.prompts import prompt
from birdplay.solvers.din.replies import EASY, NESTED, NON_NESTED
from birdplay.solvers.stages.calls import Ask
from birdplay.solvers.stages.candidates import fenced, generated, rewritten
from birdplay.solvers.stages.environment import Environment
from birdplay.solvers.stages.flow import Flow, Step, stage
from birdplay.solvers.stages.options import PipelineOptions
from birdplay.solvers.stages.outputs import Candidate, Candidates, Columns, Kind, Notes
from birdplay.solvers.stages.pipeline import Pipeline
from birdplay.solvers.stages.records import as_text
from birdplay.solvers.stages.replies import read_query
from birdplay.solvers.stages.trials import first_rows

_QUERY = "Query"
_SAMPLE_ROWS = 3
_PROMPTS = {EASY: "easy", NON_NESTED: "non_nested"}


class Din(Pipeline):
    name = "din"
    label = method = "DIN-SQL"
    summary = (
        "DIN-SQL links the question to the schema, classifies it, writes SQL as its class needs, "
        "and checks that without running it."
    )
    temperature = 0.0
    has_candidates = False

    def stages(self, flow: Flow) -> None:
        links = link(flow)
        plan = classify(flow, links)
        draft = generate(flow, links, plan)
        correct(flow, draft)

    def calls(self, options: PipelineOptions, tables: Sequence[Table]) -> tuple[int, int]:
        return 4, 4


@stage("Link", Kind.SCHEMA)
def link(step: Step) -> Columns:
    ask = Ask(_prompt(step, "link"), replies.read_links, replies.scripted_links)
    return replies.linked(step.ask(ask) or (), step.database.tables)


@stage("Classify", Kind.PLAN)
def classify(step: Step, links: Columns) -> Notes:
    text = _prompt(step, "classify", links=replies.listed(links))
    plan = step.ask(Ask(text, replies.read_class, lambda s: replies.scripted_class(s, links)))
    if plan and plan.label:
        return plan
    step.note("The reply names no class, so the question is treated as nested.")
    return Notes(label=NESTED, items=plan.items if plan else ())


@stage("Generate", Kind.GENERATION)
def generate(step: Step, links: Columns, plan: Notes) -> Candidates:
    text = _prompt(
        step,
        _PROMPTS.get(replies.label_in(plan.label), "nested"),
        links=replies.listed(links),
        steps="\n".join(f"- {each}" for each in plan.items) or "- Find them yourself.",
    )
    ask = Ask(text, read_query, lambda s: fenced(s.query(links.kept, advisory=True)), _QUERY)
    return generated(step, [ask])


@stage("Correct", Kind.REPAIR)
def correct(step: Step, draft: Candidates) -> Candidates:
    """It is blind: the query has not been run."""
    queries = draft.candidates or (Candidate(name=_QUERY, sql=""),)

    def ask(query: Candidate) -> Ask[str]:
        text = _prompt(step, "correct", sql=query.sql or "-- None was written. Write it.")
        return Ask(text, read_query, lambda s: fenced(s.repaired(query.sql)), query.name)

    checked = map(rewritten, queries, step.ask_all(list(map(ask, queries))))
    return Candidates(candidates=tuple(each for each in checked if each.sql))


def _prompt(step: Step, name: str, **more: str) -> str:
    """Every stage sees every table, with its descriptions and its first rows."""
    schema, rows = step.schema(), step.database.once(_sample_rows)
    tables = (schema.definition(each) + rows.get(each.sql_name, "") for each in schema.tables)
    return prompt(name, **step.told, ferries=prompt("ferries"), schema="\n\n".join(tables), **more)


def _sample_rows(database: Environment) -> dict[str, str]:
    found = {
        table.sql_name: database.query(f"SELECT * FROM {table.quoted} LIMIT {_SAMPLE_ROWS}")
        for table in database.tables
        if not table.is_view
    }
    return {
        name: f"\nIts first rows:\n{as_text(first_rows(result, _SAMPLE_ROWS))}"
        for name, result in found.items()
        if result.rows
    }
