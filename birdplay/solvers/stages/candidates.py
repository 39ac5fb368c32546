"""The stages that write candidates, repair them and group them by result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from birdplay.solvers.stages.calls import Ask
from birdplay.solvers.stages.flow import Flow, Step, stage
from birdplay.solvers.stages.outputs import Candidate, Candidates, Groups, Kind
from birdplay.solvers.stages.prompts import prompt
from birdplay.solvers.stages.records import Trial
from birdplay.solvers.stages.replies import read_query
from birdplay.solvers.stages.schema import Selection

Pool = Sequence[Candidate]


def sql_ask(
    text: str,
    label: str,
    kept: Selection | None = None,
    *,
    temperature: float = 0.0,
    model: str = "",
) -> Ask[str]:
    """For a new candidate, which the `label` names. `kept` is the schema that the prompt shows."""
    return Ask(text, read_query, lambda s: fenced(s.query(kept)), label, temperature, model)


def generated(step: Step, asks: Sequence[Ask[str]], source: str = "") -> Candidates:
    """A candidate for each reply that holds SQL, named by its call's label."""
    written = zip(asks, step.ask_all(asks), strict=True)
    found = [Candidate(name=ask.label, sql=sql, source=source) for ask, sql in written if sql]
    return Candidates(candidates=tuple(found))


def fails_or_is_empty(result: Trial) -> str | None:
    if result.error:
        return f"The database refused it: {result.error}"
    return None if result.rows else "It ran, but returned no rows."


@dataclass(frozen=True)
class Fixer:
    """What a candidate is rewritten with."""

    schema: str
    kept: Selection | None = None
    """The columns that the schema's text shows, if not all."""
    temperature: float = 0.0
    model: str = ""
    style: str = ""
    """How its generator was told to write."""


def repair(
    flow: Flow,
    name: str,
    pool: Pool,
    fixer: Callable[[Step, Candidate], Fixer],
    *,
    rounds: int,
    complaint: Callable[[Trial], str | None] = fails_or_is_empty,
) -> Pool:
    """A stage for each round, until there is no complaint. A reply without SQL changes nothing."""
    for number in range(1, rounds + 1):
        if number > 1 and not any(complaint(flow.result(each)) for each in pool):
            break
        round_ = _rewrite.named(name if number == 1 else f"{name}, round {number}")
        pool = round_(flow, pool, fixer, complaint).candidates
    return pool


@stage("Repair", Kind.REPAIR)
def _rewrite(
    step: Step,
    pool: Pool,
    fixer: Callable[[Step, Candidate], Fixer],
    complaint: Callable[[Trial], str | None],
) -> Candidates:
    def ask(each: Candidate, said: str) -> Ask[str]:
        own = fixer(step, each)
        said = f"{said}\n\n{own.style}".strip()
        return Ask(
            prompt("repair", **step.told, schema=own.schema, sql=each.sql, complaint=said),
            read_query,
            lambda script: fenced(script.repaired(each.sql, own.kept)),
            each.name,
            own.temperature,
            own.model,
        )

    asks = [ask(each, said) for each in pool if (said := complaint(step.result(each)))]
    if not asks:
        step.skip("No query needs a repair." if pool else "There is no query to repair.")
    new = dict(zip((each.label for each in asks), step.ask_all(asks), strict=True))
    return Candidates(candidates=tuple(rewritten(each, new.get(each.name)) for each in pool))


def rewritten(candidate: Candidate, sql: str | None) -> Candidate:
    if not sql or sql == candidate.sql:
        return candidate
    return candidate.model_copy(update={"sql": sql, "repairs": candidate.repairs + 1})


@stage("Group by result", Kind.GROUPS)
def group(step: Step, pool: Pool, *, ordered: bool = False) -> Groups:
    """One that fails joins no group. If `ordered`, the order of the rows counts."""
    groups: dict[str, list[str]] = {}
    for each in pool:
        if not (result := step.result(each)).error:
            groups.setdefault(result.ordered if ordered else result.digest, []).append(each.name)
    return Groups(groups=tuple(map(tuple, groups.values())))


def fenced(sql: str) -> str:
    return f"```sql\n{sql}\n```"
