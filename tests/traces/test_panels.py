import pytest
from streamlit.testing.v1 import AppTest

from birdplay import InputError
from birdplay.solvers.stages.outputs import (
    Candidate,
    Candidates,
    Columns,
    Groups,
    Kind,
    Notes,
    Tournament,
    Values,
)
from birdplay.solvers.stages.summaries import difference
from birdplay.workspace.traces.runner import writes_one
from components.traces.ends import answer_markup
from components.traces.flow import flow_markup
from components.traces.outputs import output_markup
from components.traces.shown import Shown


def panels(traces, trace, name):
    from components.text import show
    from components.traces.editing import edit_panel
    from components.traces.outputs import output_markup
    from components.traces.shown import Shown

    shown = Shown(trace, False, None, traces.tables(trace), None)
    show(output_markup(shown, trace.stage(name)))
    edit_panel(traces, shown, trace.stage(name))


@pytest.mark.parametrize("pipeline", ["din", "chess", "chase", "xiyan"])
def test_a_form_that_is_left_alone_gives_the_output_that_the_stage_had(workspace, pipeline):
    traces = workspace.traces
    planned = traces.plan("demo", "cafe_1", f"{pipeline}:scripted", vague=True)
    trace = traces.play(planned.id)
    for stage in {(each.kind, each.skipped): each for each in trace.stages}.values():
        app = AppTest.from_function(panels, args=(traces, trace, stage.name), default_timeout=60)
        app.run().button[0].click().run()
        assert not app.exception
        assert "Nothing was changed" in app.get("html")[-1].proto.body, stage.name


def strange_edits(trace, stage):
    match output := stage.output:
        case Notes() | Values() | Groups() | Tournament():
            yield type(output)()
        case Columns():
            yield Columns(kept={"customers": ("email",)}, advisory=output.advisory)
        case Candidates(candidates=found):
            own = (*found, Candidate(name="Yours", sql="DROP TABLE orders"))
            if writes_one(trace):
                own = (found[0].model_copy(update={"sql": own[-1].sql}),)
            yield Candidates(candidates=own)
            if stage.kind is Kind.GENERATION:
                yield Candidates()


@pytest.mark.parametrize("pipeline", ["din", "mac", "chess", "chase", "xiyan"])
def test_any_edit_runs_to_the_end_and_can_be_drawn(workspace, pipeline):
    traces = workspace.traces
    trace = traces.play(traces.plan("demo", "cafe_1", f"{pipeline}:scripted").id)
    for stage in {each.kind: each for each in trace.stages}.values():
        for output in strange_edits(trace, stage):
            copy = traces.play(traces.edit(trace.id, stage.name, output).id)
            shown = Shown(copy, False, traces.review(copy), traces.tables(copy), trace)
            assert not copy.why_stopped
            assert all(output_markup(shown, each) is not None for each in copy.stages)
            assert "edited" in flow_markup(shown, "")
            assert "What the edit changed" in "".join(answer_markup(shown, None))


def test_a_candidate_that_could_never_be_chosen_is_not_added(workspace):
    traces = workspace.traces
    trace = traces.play(traces.plan("demo", "cafe_1", "din:scripted").id)
    both = (*trace.candidates, Candidate(name="Yours", sql="SELECT 1"))
    with pytest.raises(InputError, match="writes one query"):
        traces.edit(trace.id, "Correct", Candidates(candidates=both))


def test_a_script_follows_a_test_that_a_person_has_worded(workspace):
    traces = workspace.traces
    trace = traces.play(traces.plan("demo", "cafe_1", "chess:scripted", vague=True).id)
    tests = Notes(items=("It should only count paid orders.", "It should give the top five."))
    copy = traces.play(traces.edit(trace.id, "Write tests", tests).id)
    for row, wanted in zip(
        copy.stage("Run tests").output.passes, ("'paid'", "LIMIT 5"), strict=True
    ):
        assert list(row) == [wanted in each.sql for each in copy.candidates]


def test_a_difference_names_what_was_added_removed_or_changed():
    before, after = (Columns(kept={"t": each}) for each in (("a", "b"), ("b", "c")))
    assert difference(before, after) == "without t.a; with t.c"
    before, after = (Candidates(candidates=[Candidate(name="Q", sql=each)]) for each in "12")
    assert difference(before, after) == "changed Q"
