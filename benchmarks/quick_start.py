"""The CPU time of commands that only read, and of printing a long result, each against a peer."""

import os
import resource
import statistics
import subprocess
import sys
import tempfile

from birdplay import Workspace

_ROUNDS = 9
_BARE = "import typer, rich"
# The package rich is nearly empty. A program that prints with it loads these.
_PRINTING = "import typer, rich.console, rich.table"
_LONG_RESULT = (
    "SELECT n, md5(n::text), n / 7.0, 'row ' || n, date '2025-01-01' + n, n % 2 = 0, "
    "nullif(n % 3, 0), 'Zoë', n * n, jsonb_build_object('n', n) FROM generate_series(1, 10000) n"
)


def cpu_seconds(commands: dict[str, list[str]], home: str) -> dict[str, float]:
    """Medians. The commands take turns, after a first round that fills Python's bytecode cache."""
    environment = os.environ | {"BIRDPLAY_HOME": home, "PYTHONDONTWRITEBYTECODE": ""}
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(1 + _ROUNDS):
        for name, arguments in commands.items():
            before = _children_seconds()
            command = [sys.executable, *arguments]
            subprocess.run(command, env=environment, check=True, capture_output=True)
            times[name].append(_children_seconds() - before)
    return {name: statistics.median(each[1:]) for name, each in times.items()}


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    birdplay = ["-m", "birdplay"]
    # This process keeps the server up, so that no command pays for starting it.
    with tempfile.TemporaryDirectory() as home, Workspace(home) as workspace:
        workspace.export_dataset("demo", f"{home}/exported")
        workspace.import_dataset(f"{home}/exported", "imported")
        run = workspace.run("demo", agent="oracle")
        reading = {each: [each] for each in ("--help", "datasets", "runs", "trees")}
        reading["report RUN"] = ["report", run.id]
        reading["annotations demo"] = ["annotations", "demo"]
        commands = {each: ["-c", each] for each in (_BARE, _PRINTING)}
        commands |= {f"birdplay {name}": [*birdplay, *each] for name, each in reading.items()}
        times = cpu_seconds(commands, home)
        sql = [*birdplay, "sql", "demo", "cafe", _LONG_RESULT]
        table, as_json = cpu_seconds({"table": sql, "json": [*sql, "--json"]}, home).values()
    for name, seconds in times.items():
        ratios = f"{seconds / times[_PRINTING]:.1f} and {seconds / times[_BARE]:.1f}"
        print(f"{name}: {seconds:.3f} s, {ratios} times the longer and the shorter import")
    print(
        f"10,000 rows of 10 columns: {table:.2f} s as a table and {as_json:.2f} s as JSON: "
        f"{table / as_json:.1f} times as long"
    )


if __name__ == "__main__":
    main()
