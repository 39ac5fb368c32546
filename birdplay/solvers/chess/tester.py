"""The Unit Tester: write tests that tell the groups apart, and choose who passes the most."""

import re
from collections.abc import Sequence
from contextlib import suppress

from birdplay.llm.replies import Reply, UnusableReplyError
from birdplay.solvers.chess.prompts import prompt
from birdplay.solvers.stages.calls import Ask
from birdplay.solvers.stages.candidates import Pool, fenced
from birdplay.solvers.stages.choice import NONE_RUNS, beside_the_vote, leaders
from birdplay.solvers.stages.flow import Step, stage
from birdplay.solvers.stages.outputs import Choice, Groups, Kind, Matrix, Notes
from birdplay.solvers.stages.records import Trial
from birdplay.solvers.stages.replies import LISTED, read_prose, read_texts, whole_lines
from birdplay.solvers.stages.schema import Schema
from birdplay.solvers.stages.script import Script
from birdplay.solvers.stages.subschemas import shuffled, union, used_by

TESTS = 20
FIXED_TEST = "Only the best of the candidates should pass this test."
_TEMPERATURE = 0.8
_ROWS = 20
_LONGEST_TEST = 500
_FOLLOWS = "The query should follow this reading:"
_HAS_ROWS = "The query should run, and return at least one row."
_UNNUMBERED = re.compile(r"(?im)^\W*(the (?:\w+ )?query (?:should|must)\b.*)")
_VERDICT = r"(?:(pass(?:e[sd])?|true|yes)|fail(?:s|ed)?|false|no|(?:does not|doesn.t) pass)\b"


@stage("Write tests", Kind.TESTS)
def write_tests(step: Step, schema: Schema, pool: Pool, groups: Groups) -> Notes:
    if len(groups.groups) < 2:
        step.skip("The candidates that run all agree." if groups.groups else NONE_RUNS.reason)
        return Notes()
    members = [[each for each in pool if each.name in names] for names in groups.groups]
    text = prompt(
        "write_tests",
        **step.told,
        schema=_used(step, schema, [each for own in members for each in own]),
        groups="\n\n".join(f"## Group {n}\n\n{_shown(step, g)}" for n, g in enumerate(members, 1)),
        count=TESTS,
    )
    tests = step.ask(Ask(text, read_tests, _scripted_tests, temperature=_TEMPERATURE))
    return Notes(items=(*(tests or ()), FIXED_TEST))


@stage("Run tests", Kind.MATRIX)
def run_tests(step: Step, schema: Schema, pool: Pool, tests: Notes) -> Matrix:
    if not (tests.items and pool):
        step.skip("There is nothing to test.")
        return Matrix()
    names = tuple(each.name for each in pool)
    seen = {"schema": _used(step, schema, pool), "candidates": _shown(step, pool)}
    form = "\n".join(f"{name}: pass or fail" for name in names)

    def ask(number: int, test: str) -> Ask[tuple[bool, ...]]:
        return Ask(
            prompt("run_test", **step.told, **seen, test=test, form=form),
            lambda reply: read_verdicts(reply, names),
            lambda script: _scripted_verdicts(script, test, pool, step),
            f"Test {number}",
        )

    passes = step.ask_all([ask(*each) for each in enumerate(tests.items, 1)])
    return Matrix(tests=tests.items, candidates=names, passes=tuple(passes))


@stage("Choose", Kind.CHOICE)
def choose(step: Step, groups: Groups, matrix: Matrix) -> Choice:
    return most_passes(groups, matrix)


def most_passes(groups: Groups, matrix: Matrix) -> Choice:
    """A candidate that does not run cannot win."""
    if not groups.groups:
        return NONE_RUNS
    largest, running = max(groups.groups, key=len), {n for own in groups.groups for n in own}
    rows = [row for row in matrix.passes if row]
    scores = {name: sum(row[n] for row in rows) for n, name in enumerate(matrix.candidates)}
    if not (tied := leaders({name: scores[name] for name in scores if name in running})):
        return Choice(chosen=largest[0], reason="No test was run, so it is the first that runs.")
    chosen = next((name for name in tied if name in largest), tied[0])
    why = f"{chosen} passes {scores[chosen]} of {len(rows)} tests"
    if len(tied) > 1:
        why += f", and is the first of {len(tied)} that do"
        why += " to be in the largest group" * (chosen != tied[0])
    return Choice(chosen=chosen, reason=f"{why}. {beside_the_vote(chosen, groups)}", scores=scores)


def read_tests(reply: Reply) -> tuple[str, ...]:
    """From a list in lines, which loses only its last if it was cut off, or else from JSON."""
    found = LISTED.findall(text := whole_lines(reply)) or _UNNUMBERED.findall(text)
    with suppress(UnusableReplyError):
        found = found or read_texts(reply)
    if not (tests := [each.strip()[:_LONGEST_TEST] for each in found if each.strip()]):
        read_prose(reply)
        raise UnusableReplyError("It holds no list of tests.")
    return tuple(dict.fromkeys(tests))[:TESTS]


def read_verdicts(reply: Reply, names: Sequence[str]) -> tuple[bool, ...]:
    """Each is found by its candidate's name, and never by its position. The last one stands."""
    name = rf"(?<!\w)(?:{'|'.join(map(re.escape, sorted(names, key=len, reverse=True)))})(?!\w)"
    several = rf"((?>{name}[^\w\n]*+(?:and )?){{1,{len(names)}}}+)"
    verdicts = {
        each.casefold(): bool(passed)
        for named, passed in re.findall(rf"(?i){several}{_VERDICT}(?! or )", reply.text)
        for each in re.findall(rf"(?i){name}", named)
    }
    if lacking := [each for each in names if each.casefold() not in verdicts]:
        read_prose(reply)
        raise UnusableReplyError(f"It gives no verdict on {', '.join(lacking)}.")
    return tuple(verdicts[each.casefold()] for each in names)


def _used(step: Step, schema: Schema, pool: Pool) -> str:
    distinct = {each.sql: each for each in pool if not step.result(each).error}
    used = union(schema.tables, *(used_by(step, each) for each in distinct.values()))
    return shuffled(schema, used, step.rng)


def _shown(step: Step, pool: Pool) -> str:
    """Each query and each result is written once."""
    by_result: dict[str, dict[str, list[str]]] = {}
    for each in pool:
        queries = by_result.setdefault(_outcome(step.result(each)), {})
        queries.setdefault(each.sql, []).append(each.name)
    return "\n\n".join(
        "".join(f"{', '.join(names)}:\n{fenced(sql)}\n" for sql, names in queries.items()) + outcome
        for outcome, queries in by_result.items()
    )


def _outcome(result: Trial) -> str:
    if not result.grid:
        return f"The database refused that: {result.error}"
    return (
        f"Result (rows: {result.rows}, columns: {len(result.grid.columns)}):\n{result.text(_ROWS)}"
    )


def _scripted_tests(script: Script) -> str:
    tests = [*(f"{_FOLLOWS} {each}" for each in script.meanings()), _HAS_ROWS]
    return "\n".join(f"{number}. {test}" for number, test in enumerate(tests, 1))


def _scripted_verdicts(script: Script, test: str, pool: Pool, step: Step) -> str:
    queries = [each.sql for each in pool]
    if test == _HAS_ROWS:
        passes = [step.result(each).rows > 0 for each in pool]
    elif test != FIXED_TEST:
        passes = list(map(bool, script.merits(queries, test)))
    else:
        merits = script.merits(queries)
        passes = [each == max(merits) for each in merits]
    verdicts = zip(pool, passes, strict=True)
    return "\n".join(f"{each.name}: {'pass' if passed else 'fail'}" for each, passed in verdicts)
