"""Time to import 22 databases of alien's size with 600 tasks: birdplay against plain psql.

Both sides use one server, and take turns. psql gets its best case: one `createdb` and one `psql` a
database, with the files already in an order that works. Ours is a whole `import_dataset`.
"""

import argparse
import json
import secrets
import statistics
import sys
import tempfile
import time
from graphlib import TopologicalSorter
from pathlib import Path

from benchmarks.setting import Server, with_alien
from birdplay import Workspace
from birdplay.tasks import layout

DATABASES, TASKS, TARGET = 22, 600, 1.5


def write_dataset(alien: Path, folder: Path) -> None:
    """Every database differs from all before it, so that no template can be reused."""
    names = [f"db{number}" for number in range(DATABASES)]
    for name in names:
        dumps = folder / layout.DUMPS_FOLDER / f"{name}_template"
        dumps.mkdir(parents=True)
        (folder / name).mkdir()
        for path in (alien / layout.DUMPS_FOLDER / "alien_template").iterdir():
            (dumps / path.name).write_bytes(
                f"-- {secrets.token_hex(8)}\n".encode() + path.read_bytes()
            )
        for suffix in (layout.SCHEMA_SUFFIX, layout.KNOWLEDGE_SUFFIX, layout.MEANINGS_SUFFIX):
            (folder / name / f"{name}{suffix}").write_bytes(
                (alien / "alien" / f"alien{suffix}").read_bytes()
            )
    text = (alien / layout.TASKS_FILE).read_text("utf-8")
    models = [json.loads(line) for line in text.splitlines() if line.strip()]
    tasks = (
        models[n % len(models)] | {"instance_id": str(n), "selected_database": names[n % DATABASES]}
        for n in range(TASKS)
    )
    (folder / layout.TASKS_FILE).write_text("".join(json.dumps(task) + "\n" for task in tasks))


def load_order(workspace: Workspace) -> list[str]:
    needs = {
        table.name: {column.target[0] for column in table.columns if column.target} - {table.name}
        for table in workspace.tables("alien", "alien")
    }
    return list(TopologicalSorter(needs).static_order())


def with_psql(server: Server, folder: Path, order: list[str]) -> float:
    places = sorted((folder / layout.DUMPS_FOLDER).iterdir())
    started = time.perf_counter()
    for place in places:
        files = [f"--file={place / table}.sql" for table in order]
        server.run("createdb", place.name)
        server.run("psql", "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", place.name, *files)
    seconds = time.perf_counter() - started
    for place in places:
        server.run("dropdb", place.name)
    return seconds


def with_birdplay(workspace: Workspace, folder: Path) -> float:
    started = time.perf_counter()
    report = workspace.import_dataset(folder, "many")
    seconds = time.perf_counter() - started
    if (report.tasks, len(report.databases)) != (TASKS, DATABASES):
        sys.exit("The import is not whole.")
    workspace.remove_dataset("many")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = with_alien(parser)
    theirs, ours = [], []
    with tempfile.TemporaryDirectory() as home, Workspace(home) as workspace:
        workspace.import_dataset(arguments.folder, "alien")
        server, order = Server(workspace), load_order(workspace)
        server.run(
            "psql", "--no-psqlrc", "postgres", "--command=CREATE ROLE root"
        )  # The dumps' owner.
        for number in range(arguments.rounds):
            write_dataset(arguments.folder, folder := Path(home) / f"source{number}")
            theirs.append(with_psql(server, folder, order))
            ours.append(with_birdplay(workspace, folder))
    baseline, seconds = statistics.median(theirs), statistics.median(ours)
    print(
        f"{DATABASES} databases, medians of {arguments.rounds} rounds: psql {baseline:.1f} s, "
        f"birdplay {seconds:.1f} s, {seconds / baseline:.2f} times as long (target {TARGET:g})"
    )
    sys.exit(seconds / baseline > TARGET)


if __name__ == "__main__":
    main()
