import json

from tests.support import run_birdplay


def test_a_trace_is_listed_shown_and_removed(workspace):
    traces = workspace.traces
    trace = traces.play(traces.plan("demo", "cafe_1", "din:oracle").id)

    def printed(*arguments):
        return run_birdplay(workspace.home, "traces", *arguments).stdout

    assert trace.id in printed()
    assert "The gold accepts its answer." in printed("show", trace.id)
    shown = json.loads(printed("show", trace.id, "--json"))
    assert (shown["sql"], shown["diagnosis"]["loss"]) == (trace.sql, None)
    assert "CREATE TABLE menu_items" in shown["stages"][0]["calls"][0]["prompt"]
    printed("remove", trace.id)
    assert trace.id not in [each["trace"] for each in json.loads(printed("--json"))["traces"]]
    assert "There is no trace" in run_birdplay(workspace.home, "traces", "show", trace.id).stderr
