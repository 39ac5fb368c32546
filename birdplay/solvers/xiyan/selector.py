"""Put the candidates in the order of their votes, and let a model pick one."""

from collections.abc import Sequence

from birdplay.solvers.stages import choice
from birdplay.solvers.stages.calls import Ask
from birdplay.solvers.stages.candidates import Pool
from birdplay.solvers.stages.flow import Step, stage
from birdplay.solvers.stages.outputs import Candidate, Choice, Columns, Groups, Kind, Values
from birdplay.solvers.stages.subschemas import union
from birdplay.solvers.xiyan.generators import GENERATORS, generator_of
from birdplay.solvers.xiyan.m_schema import m_schema
from birdplay.solvers.xiyan.prompts import prompt


@stage("Select", Kind.CHOICE)
def select(
    step: Step, values: Values, schemas: Sequence[Columns], pool: Pool, groups: Groups
) -> Choice:
    if not (shown := arranged(pool, groups)):
        return choice.NONE_RUNS
    if len(groups.groups) == 1:
        return Choice(chosen=shown[0].name, reason="All that run agree, and it is the shortest.")
    parts, labels = [each.kept for each in schemas], [str(n + 1) for n in range(len(shown))]
    schema = m_schema(step, values, union(step.database.tables, *parts) if all(parts) else {})
    ask = Ask(
        prompt("select", **step.told, schema=schema, queries=choice.listed(shown, labels)),
        lambda reply: shown[choice.read_pick(reply, labels)].name,
        lambda script: choice.scripted_pick(script, shown, labels),
        model=step.options.selector_model,
    )
    if chosen := step.ask(ask):
        why = f"The selector picked {chosen} among {len(shown)}."
    else:
        chosen, why = shown[0].name, "The selector picked none, so it is the first that was shown."
    reason = f"{why} {choice.beside_the_vote(chosen, groups)}"
    return Choice(chosen=chosen, reason=reason, shown=tuple(each.name for each in shown))


def arranged(pool: Pool, groups: Groups) -> list[Candidate]:
    """All of them if one of several results has half the votes, or else each group's shortest."""
    by_rank = sorted(pool, key=lambda each: GENERATORS.index(generator_of(each)))
    by_size = sorted(groups.groups, key=len, reverse=True)
    members = [[each for each in by_rank if each.name in names] for names in by_size]
    if len(members) > 1 and 2 * len(members[0]) >= sum(map(len, members)):
        return [each for own in members for each in own]
    return [min(own, key=lambda each: len(each.sql)) for own in members]
