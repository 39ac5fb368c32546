"""The commands that list, show and remove pipelines' traces."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument

import birdplay
from birdplay.cli import output
from birdplay.cli.options import Json

if TYPE_CHECKING:
    from birdplay.solvers.stages.trace import PipelineTrace
    from birdplay.workspace.traces.service import Traces

app = typer.Typer(rich_markup_mode=None)

_Trace = Annotated[str, Argument(help="A trace's id, or the `case` of a run's single turn.")]


@app.callback(invoke_without_command=True)
def _traces(context: typer.Context, as_json: Json = False) -> None:
    """List the pipelines' traces, or show or remove one."""
    if context.invoked_subcommand:
        return
    from birdplay.players.registry import proposer_label
    from birdplay.store.traces import StoredTraces
    from birdplay.workspace.home import Home

    with Home() as home:
        found = StoredTraces(home.store).summaries()
    if as_json:
        listed = [{"trace": e.id, **e.model_dump(mode="json", exclude={"id"})} for e in found]
        output.print_json({"traces": listed})
    elif found:
        rows = [(e.id, e.dataset, e.subject, e.pipeline, proposer_label(e.model)) for e in found]
        output.print_table(("Trace", "Dataset", "Task", "Pipeline", "Replies by"), rows)
    else:
        output.say("There is no trace yet. Those of a run are shown by their tasks’ `case`.")


@app.command()
def show(trace: _Trace, as_json: Json = False) -> None:
    """Print a trace's stages, its answer, and where it lost the right one."""
    with birdplay.Workspace() as workspace:
        _print_trace(workspace.traces, workspace.traces.get(trace), as_json)


@app.command()
def remove(trace: _Trace, as_json: Json = False) -> None:
    """Remove a trace."""
    with birdplay.Workspace() as workspace:
        workspace.traces.remove(trace)
    output.done({"removed": trace}, f"Removed {trace}.", as_json)


def _print_trace(traces: "Traces", trace: "PipelineTrace", as_json: bool) -> None:
    from birdplay.players.registry import proposer_label
    from birdplay.solvers.stages.summaries import summary

    unjudged = traces.why_unjudged(trace)
    found = None if unjudged else traces.review(trace).diagnosis
    if as_json:
        whole = trace.model_dump(mode="json", exclude={"passages"})
        for stage, dumped in zip(trace.stages, whole["stages"], strict=True):
            for call, own in zip(stage.calls, dumped["calls"], strict=True):
                own["prompt"] = trace.prompt_of(call)
        diagnosis = found and found.model_dump(mode="json")
        output.print_json(whole | {"sql": trace.sql, "diagnosis": diagnosis})
        return
    output.say(f"{trace.problem.subject} · {trace.pipeline} · {proposer_label(trace.model)}\n")
    rows = [
        (
            each.name,
            summary(trace, each) or "not finished",
            len(each.calls),
            each.usage.input_tokens + each.usage.output_tokens,
            f"{each.seconds:.2f}",
        )
        for each in trace.stages
    ]
    output.print_table(("Stage", "It gave", "Calls", "Tokens", "Seconds"), rows)
    output.say(f"\n{trace.sql or 'It wrote no SQL.'}\n")
    output.say(f"{found.headline}. {found.sentence}" if found else unjudged or "")
    output.warn([*trace.stand_ins, *filter(None, [trace.why_stopped])])
