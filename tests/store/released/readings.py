"""What users read in a home, through the documented commands and members alone."""

import csv
import json

_STATE = ("phase", "budget_left", "reward", "finished", "turn", "open_question", "pause")
_STEP = ("tool", "args", "accepted", "observation", "cost", "budget_left", "thought", "waiting")
_VERDICT = ("official", "strict", "outcome", "error", "detail", "cause")


def readings(workspace, command, ids, folder):
    """`command` gives what `birdplay` prints. `ids` names the records, and exports go in `folder`."""

    def printed(*arguments):
        return json.loads(command(*arguments, "--json"))

    def exported(kind, record, file):
        command("export", kind, record, "--out", folder / file)
        return (folder / file).read_text("utf-8-sig")

    def run(name, id_):
        return {
            "title": workspace.played_run(id_).title,
            "report": printed("report", id_),
            "adk": json.loads(exported("run", id_, f"{name}.json")),
            "csv": list(csv.DictReader(exported("run", id_, f"{name}.csv").splitlines())),
        }

    graded = workspace.graded_run(ids["runs"]["graded"])
    found = {
        "lists": {name: printed(name) for name in ("datasets", "runs", "trees")},
        "sessions": {name: _session(workspace.session(n)) for name, n in ids["sessions"].items()},
        "recent": [each.id for each in workspace.recent_sessions(50)],
        "runs": {name: run(name, id_) for name, id_ in ids["runs"].items()},
        "graded": {
            "summary": graded.summary,
            "results": [{"task": e.task, **_fields(e.verdict, _VERDICT)} for e in graded.results],
        },
        "against": printed("report", ids["runs"]["c"], "--against", ids["runs"]["a"])["against"],
        "tree": json.loads(exported("tree", ids["tree"], "tree.json")),
        "annotations": printed("annotations", "own"),
        "labels": list(map(json.loads, exported("annotations", "own", "a.jsonl").splitlines())),
        "mutation": printed("morph", "report", "short"),
    }
    return json.loads(json.dumps(found))


def _session(session):
    view = session.view()
    found = {
        **_fields(view, ("request", "budget")),
        "state": _fields(view.state, _STATE),
        "steps": [_fields(step, _STEP) for step in view.steps],
    }
    if view.state.finished:
        debrief = session.debrief()
        found["ambiguities"] = [_fields(each, ("term", "status")) for each in debrief.ambiguities]
        found["exchanges"] = [_fields(e, ("question", "reply", "route")) for e in debrief.exchanges]
        found["review"] = [
            [phase.gold, [[sql, _fields(verdict, _VERDICT)] for sql, verdict in phase.submissions]]
            for phase in session.review()
        ]
    return found


def _fields(record, names):
    return {name: getattr(record, name) for name in names}
