"""How the release wrote `home/` and `read.json`. It runs only on the code of commit 06ea992:

mkdir ../release && git archive 06ea992 | tar -x -C ../release
PYTHONPATH=../release uv run --frozen --project ../release tests/store/released/write_home.py
"""

import contextlib
import json
import os
import shutil
import sqlite3
import subprocess
import tempfile
import threading
from pathlib import Path

from birdplay.workspace.guest import GuestWorkspace
from birdplay.workspace.plans import Plan
from readings import readings

from birdplay import ServerError, Workspace
from birdplay.annotation import describing, edits
from birdplay.annotation.draft import Status
from birdplay.annotation.revision import Hand
from birdplay.errors import CancelledError
from birdplay.llm.endpoint import Role
from tests.model_server import KEY, ModelServer, calls, error, says
from tests.search.served import answering
from tests.support import birdplay_command, environment, task, write_dataset, write_jsonl

HERE = Path(__file__).resolve().parent
NAMES, COUNT = "SELECT name FROM items", "SELECT count(*) FROM items"
TWICE = f"{NAMES} UNION ALL {NAMES}"
OUTAGE = error(404, "Gone")


def datasets(workspace, folder):
    label = {"term": "things", "sql_snippet": "name", "type": "intent_ambiguity"}
    first = task(
        user_query_ambiguity={"critical_ambiguity": [label | {"clarification": "Their names."}]},
        follow_up={"query": "How many?", "sol_sql": [COUNT]},
    )
    tasks = [first, task("t2"), task("t3"), task("bare", None), task("t3", selected_database="zoo")]
    bargain = {"id": 0, "knowledge": "Bargain", "definition": "Under 2.", "children_knowledge": -1}
    workspace.import_dataset(write_dataset(folder / "own", tasks, knowledge=[bargain]), "own")
    workspace.check("own")
    workspace.morphs.names("own", "short", model=False)
    console = workspace.console("own", "shop", "me")
    for sql in ("DELETE FROM items WHERE id = 1", "SELECT nothing"):
        console.run(sql)
    console.history.save_draft("SELECT 1")


def sessions(workspace, server):
    made = {"a": workspace.start_session("own", "t1")}
    made["a"].act("get_schema")
    made["a"].act("ask_user", question="Which things?")
    for sql in ("SELECT nothing", TWICE, COUNT):
        made["a"].act("submit_sql", sql=sql)
    made["c"] = workspace.start_session("demo", "cafe_3", mode="c", agent="scripted")
    made["c"].run()
    made["unfinished"] = workspace.start_session("own", "t1", mode="c")
    made["unfinished"].act("submit_sql", sql=COUNT)
    made["unfinished"].save_draft("SELECT 7")
    made["forked"] = workspace.debugger.fork(workspace.debugger.case(made["a"].id), 2)
    server.will(calls("execute_sql", "A look first.", sql=COUNT), OUTAGE)
    made["paused"] = workspace.start_session("own", "t2", agent="model")
    with contextlib.suppress(ServerError):
        made["paused"].run()
    made["own question"] = workspace.start_own_question("own", "shop", "What is there, Zoë?")
    made["own question"].act("submit_sql", sql=NAMES)
    made["own question"].user.judge(True, "Thanks.")
    made["two people"] = workspace.start_session("own", "t1", user="person")
    made["two people"].act("ask_user", question="Which things?")
    made["two people"].user.reply("Fruit.")
    made["two people"].act("ask_user", question="All of it?")
    return {name: each.id for name, each in made.items()}


def cut_short(workspace, plan, tasks):
    (run,), cancel = workspace.runs.plan(plan), threading.Event()
    with contextlib.suppress(CancelledError):
        workspace.runs.play(
            run.id, workers=1, cancel=cancel, on_progress=lambda n, _: n == tasks and cancel.set()
        )
    return run


def runs(workspace, server, folder):
    made = {
        "a": workspace.run("own", agent="oracle", tasks=["t1", "bare"], seed=1),
        "c": workspace.run("own", agent="oracle", mode="c", tasks=["t1"], max_questions=1),
        "search": workspace.run("own", agent="search:oracle", tasks=["t2"], rollouts=1),
        "variant": workspace.run("short", agent="oracle", mode="single", tasks=["t2"]),
    }
    server.will(says(COUNT))
    made["single"] = workspace.run("own", agent="model", mode="single", tasks=["t2"], cot=True)
    workspace.runs.measure(made["single"].id, ves=True, repeats=1)
    workspace.debugger.label(
        workspace.debugger.case(made["single"].results[0].case), "agent", "It counted."
    )
    answers = [{"pred_sqls": sql} for sql in ([TWICE], ["SELECT nothing"], [], ["SELECT 'kept'"])]
    made["graded"] = workspace.grade(
        "own", write_jsonl(folder / "p.jsonl", answers), keys="position"
    )
    results = json.loads(workspace.runs.as_adk(made["c"]))
    results["results"] *= 2
    made["imported"] = workspace.runs.import_file(write_jsonl(folder / "r.json", [results]), "own")
    submits = [calls("submit_sql", sql=sql) for sql in (TWICE, COUNT)]
    server.will(*submits, calls("get_all_external_knowledge_names"), OUTAGE)
    made["unfinished"] = cut_short(workspace, Plan("own", "model"), 2)
    server.will(*[answering()] * 6, OUTAGE)
    plan = Plan("own", "search:model", mode="single", rollouts=1)
    made["unfinished search"] = cut_short(workspace, plan, 1)
    return {name: each.id for name, each in made.items()}


def annotations(workspace):
    team = workspace.annotations("own")
    for name in ("Ada", "Bo"):
        team.desk("t2", name).edit(edits.mark, "things", (12, 18), (7, 11))
        team.desk("t2", name).edit(edits.write_label, "things", "clarification", "Names.")
        team.desk("t2", name).edit(edits.set_status, Status.DONE)
    team.desk("t2", "Ada").describe(describing.write_meaning, "items", "price", "In euros.")
    team.desk("t1", "Ada").edit(edits.write, "gold", COUNT)
    team.desk("t1", "Ada").document.undo(Hand())


def classroom(workspace):
    room = workspace.classroom
    room.allow(gold=True, model_calls=9)
    room.assign("own", "t1", "a", 3)
    zoe, bo = (room.join(room.rules().join_key, name) for name in ("Zoë", "Cy"))
    session = GuestWorkspace(workspace, zoe).start_session("own", "t1")
    session.act("ask_user", question="Which things?")
    room.sign_out(bo)
    return {"host": room.rules().host_key, "join": room.rules().join_key, "guest": zoe.key}


def keep(home):
    shutil.rmtree(HERE / "home", ignore_errors=True)
    shutil.copytree(home / "datasets", HERE / "home/datasets", ignore=shutil.ignore_patterns(".*"))
    shutil.copy(home / "models.json", HERE / "home")
    with contextlib.closing(sqlite3.connect(home / "birdplay.sqlite")) as store:
        ((version,),) = store.execute("PRAGMA user_version")
        lines = [*store.iterdump(), f"PRAGMA user_version = {version};\n"]
    (HERE / "home/birdplay.sql").write_text("\n".join(lines), "utf-8")


def main(folder, server):
    os.environ.update(OPENAI_BASE_URL=server.address, OPENAI_API_KEY=KEY)
    home = folder / "home"

    def command(*arguments):
        options = {"cwd": folder, "env": environment(home), "text": True}
        return subprocess.check_output(birdplay_command(*arguments), **options)

    with Workspace(home) as workspace:
        workspace.models.choose(Role.AGENT, model="big", input_price=1, output_price=2)
        datasets(workspace, folder)
        ids = {"sessions": sessions(workspace, server), "runs": runs(workspace, server, folder)}
        ids["tree"] = workspace.search("own", "t1", model="oracle", rollouts=1).id
        annotations(workspace)
        ids["keys"] = classroom(workspace)
        keep(home)
        read = {"ids": ids, **readings(workspace, command, ids, folder)}
    lines = (f"{json.dumps(k)}: {json.dumps(v, ensure_ascii=False)}" for k, v in read.items())
    (HERE / "read.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, ModelServer() as model_server:
        main(Path(scratch), model_server)
