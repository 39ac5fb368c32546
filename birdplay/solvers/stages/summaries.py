"""A few words on what a stage is for, what it gave, and what an edit changed."""

from collections.abc import Mapping
from textwrap import shorten

from birdplay.solvers.stages import outputs
from birdplay.solvers.stages.outputs import Candidate, Kind, Output
from birdplay.solvers.stages.trace import PipelineTrace, Stage
from birdplay.tasks.task_file import some

_NAMED = 3
_ITEM_CHARACTERS = 40
PURPOSES = {
    Kind.KEYWORDS: "It lists the words of the question that may name a column or a value.",
    Kind.VALUES: "It looks for values and columns that resemble the keywords.",
    Kind.SCHEMA: "It decides which tables and columns matter.",
    Kind.PLAN: "It judges how hard the question is, and splits it into steps.",
    Kind.EXAMPLES: "It gathers questions with their SQL, for a generator to imitate.",
    Kind.GENERATION: "It writes SQL. Each query is a candidate for the answer.",
    Kind.REPAIR: "It rewrites the candidates that seem to be at fault.",
    Kind.GROUPS: "It puts the candidates that give the same result together.",
    Kind.TESTS: "It writes tests, in plain words, that tell the candidates apart.",
    Kind.MATRIX: "It checks every candidate against every test.",
    Kind.TOURNAMENT: "A judge compares the candidates in pairs, in both orders.",
    Kind.CHOICE: "It picks the answer.",
}
_ITEMS = {Kind.KEYWORDS: "keyword", Kind.EXAMPLES: "example", Kind.TESTS: "test"}


def summary(trace: PipelineTrace, stage: Stage) -> str:
    """Blank until it has finished."""
    match stage.output:
        case _ if stage.skipped and not isinstance(stage.output, outputs.Choice):
            return "skipped"
        case outputs.Notes(items=items, label=label):
            return label or _count(len(items), _ITEMS.get(stage.kind, "step"))
        case outputs.Values(matches=matches, columns=named):
            counts = {"value": len(matches), "column": sum(map(len, named.values()))}
            return ", ".join(_count(n, noun) for noun, n in counts.items() if n) or "nothing"
        case outputs.Columns(kept=kept, advisory=advisory):
            columns = _count(sum(map(len, kept.values())), "column")
            return f"names {columns}" if advisory else f"keeps {columns if kept else 'everything'}"
        case outputs.Candidates(candidates=found):
            if stage.kind is Kind.REPAIR:
                return f"changed {len(rewrites(trace, stage))} of {len(found)}"
            return _count(len(found), "candidate")
        case outputs.Groups(groups=groups):
            return _count(len(groups), "result")
        case outputs.Matrix(tests=tests, candidates=tested):
            return f"{_count(len(tests), 'test')} × {len(tested)}"
        case outputs.Tournament(bouts=bouts):
            return _count(len(bouts), "pair")
        case outputs.Choice(chosen=chosen):
            return chosen or "nothing"
    return ""


def rewrites(trace: PipelineTrace, stage: Stage) -> dict[str, Candidate | None]:
    """The candidates that the stage wrote or changed, by name, each as it was before."""
    assert isinstance(stage.output, outputs.Candidates)
    found: dict[str, Candidate | None] = {}
    for each in stage.output.candidates:
        before = None
        for writer, version in trace.lineage(each.name):
            if writer is stage:
                found[each.name] = before
            before = version
    return found


def changed(original: PipelineTrace, copy: PipelineTrace) -> list[Stage]:
    """The finished stages of an edited copy whose outputs are not the original's."""
    before = {each.name: each.output for each in original.stages}
    return [each for each in copy.stages if each.output and each.output != before.get(each.name)]


def difference(before: Output | None, after: Output | None) -> str:
    """What two outputs of one stage differ in, where their summaries would not show it."""
    old, new = _parts(before), _parts(after)
    found = {
        "without": [name for name in old if name not in new] if new else [],
        "with": [name for name in new if name not in old] if old else [],
        "changed": [name for name in new if old.get(name, new[name]) != new[name]],
    }
    return "; ".join(f"{how} {some(names, _NAMED)}" for how, names in found.items() if names)


def _parts(output: Output | None) -> Mapping[str, object]:
    match output:
        case outputs.Notes(items=items):
            return dict.fromkeys(f"“{shorten(each, _ITEM_CHARACTERS)}”" for each in items)
        case outputs.Values(matches=matches):
            return dict.fromkeys(f"“{each.value}”" for each in matches)
        case outputs.Columns(kept=kept):
            return dict.fromkeys(f"{table}.{each}" for table, own in kept.items() for each in own)
        case outputs.Candidates(candidates=found):
            return {each.name: each.sql for each in found}
        case outputs.Matrix(passes=passes):
            return {f"test {number}": row for number, row in enumerate(passes, 1)}
        case outputs.Tournament(bouts=bouts):
            return {f"{each.first} against {each.second}": each.winner for each in bouts}
    return {}


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
