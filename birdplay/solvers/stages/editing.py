"""Put a person's output in the place of a stage's own, so that the pipeline can run on from it."""

from collections.abc import Iterable, Sequence

from birdplay.db.catalog import Table
from birdplay.errors import InputError, did_you_mean
from birdplay.solvers.stages import outputs
from birdplay.solvers.stages.outputs import Output
from birdplay.solvers.stages.trace import PipelineTrace, Stage


def edit(trace: PipelineTrace, name: str, output: Output, tables: Sequence[Table]) -> None:
    """The later stages lose their outputs, and keep their calls in case a prompt is unchanged."""
    if not (stage := trace.stage(name)) or stage.output is None:
        finished = [each.name for each in trace.stages if each.output]
        raise InputError(f"The trace has no finished stage {name}.{did_you_mean(name, finished)}")
    if output.form != stage.output.form:
        raise InputError(f"The stage {name} gives {stage.output.form}, not {output.form}.")
    for later in trace.later_than(stage):
        later.output, later.so_far, later.edited = None, None, False
    _check(trace, stage, output, tables)
    stage.output, stage.edited, stage.skipped, stage.note = output, True, False, ""
    trace.ending = None


def _check(trace: PipelineTrace, stage: Stage, output: Output, tables: Sequence[Table]) -> None:
    names = [each.name for each in trace.candidates]
    match output:
        case outputs.Columns(kept=named) | outputs.Values(columns=named):
            columns = {each.sql_name: [c.sql_name for c in each.columns] for each in tables}
            _known("table", named, columns)
            for table, own in named.items():
                if not own:
                    raise InputError(f"Keep a column of {table}, or leave the table out.")
                _known(f"column of {table} named", own, columns[table])
        case outputs.Candidates():
            assert isinstance(stage.output, outputs.Candidates)
            _check_candidates(output, stage.output, names, stage.kind is outputs.Kind.REPAIR)
        case outputs.Groups(groups=groups):
            members = [name for group in groups for name in group]
            _known("candidate", members, names)
            if not all(groups) or len(set(members)) < len(members):
                raise InputError("No group can be empty, and no candidate can be in two.")
        case outputs.Matrix(tests=tests, candidates=tested, passes=passes):
            _known("candidate", tested, names)
            widths = {len(row) for row in passes if row is not None}
            if len(passes) != len(tests) or widths - {len(tested)}:
                raise InputError("Each test needs one verdict on each candidate.")
        case outputs.Tournament(bouts=bouts):
            _known("candidate", (name for b in bouts for name in (b.first, b.second)), names)
            if any(each.winner not in (each.first, each.second, None) for each in bouts):
                raise InputError("The winner of a pair must be one of the two.")
        case outputs.Choice(chosen=chosen):
            _known("candidate", [chosen or "(none)"], names)


def _check_candidates(
    new: outputs.Candidates, old: outputs.Candidates, everywhere: Sequence[str], is_repair: bool
) -> None:
    names, before = [each.name for each in new.candidates], {e.name for e in old.candidates}
    if blank := [each.name for each in new.candidates if not each.sql.strip()]:
        raise InputError(f"The candidate {blank[0]} has no SQL.")
    if len(set(names)) < len(names) or (set(names) - before) & set(everywhere):
        raise InputError("Each candidate needs a name of its own.")
    if is_repair and before - set(names):
        raise InputError("A candidate can be removed only at the stage that generated it.")


def _known(noun: str, given: Iterable[str], known: Iterable[str]) -> None:
    names = list(known)
    if (strange := next((each for each in given if each not in names), None)) is not None:
        raise InputError(f"There is no {noun} {strange}.{did_you_mean(strange, names)}")
