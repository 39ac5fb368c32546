import pytest
from streamlit.testing.v1 import AppTest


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
