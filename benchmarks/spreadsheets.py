"""Time to import a CSV of a million rows, against psql's \\copy, and memory at ten times the rows.

Both sides use one server, and take turns. psql gets its best case: the table is there, with the
right types. Ours is a whole `import_dataset`, which also finds the types, keeps a dump and builds
the template. Memory is the peak of a process that does nothing else, without the server's.
"""

import argparse
import multiprocessing
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import date, timedelta
from pathlib import Path

import psutil

from benchmarks.setting import Server
from birdplay import Workspace

ROWS, TARGET, MEMORY_TARGET = 1_000_000, 3, 1.25
COLUMNS = "id bigint, postcode text, customer text, placed date, total numeric, paid boolean"


def write_orders(path: Path, rows: int, first: int = 0) -> Path:
    """Another `first` id gives another database, so that no template can be reused."""
    days = [str(date(2020, 1, 1) + timedelta(n)) for n in range(2000)]
    with path.open("w", encoding="utf-8") as file:
        file.write("id,postcode,customer,placed,total,paid\n")
        file.writelines(
            f"{first + n},{n * 7919 % 99999:05},Customer {n * 31 % 50021},{days[n % 2000]},"
            f"{n * 37 % 200000 / 100:.2f},{'true' if n % 3 else 'false'}\n"
            for n in range(rows)
        )
    return path


def with_psql(server: Server, path: Path) -> float:
    psql = "psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", "copied"
    server.run("createdb", "copied")
    server.run(*psql, f"--command=CREATE TABLE orders ({COLUMNS})")
    started = time.perf_counter()
    server.run(*psql, f"--command=\\copy orders FROM '{path}' WITH (FORMAT csv, HEADER)")
    seconds = time.perf_counter() - started
    server.run("dropdb", "copied")
    return seconds


def with_birdplay(workspace: Workspace, path: Path, rows: int) -> float:
    started = time.perf_counter()
    report = workspace.import_dataset(path, "orders")
    seconds = time.perf_counter() - started
    (table,) = workspace.tables("orders", "orders")
    types = ", ".join(f"{column.name} {column.type}" for column in table.columns)
    if (report.databases[0].rows, types) != (rows, COLUMNS):
        sys.exit(f"The import is not whole: {report.databases[0].rows:,} rows of {types}.")
    workspace.remove_dataset("orders")
    return seconds


def _peak_mib(home: str, path: Path, rows: int) -> float:
    with Workspace(home) as workspace:
        with_birdplay(workspace, path, rows)
    if sys.platform == "win32":
        return float(psutil.Process().memory_info().peak_wset) / 2**20
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def peak_mib(home: str, rows: int) -> float:
    path = write_orders(Path(home) / "orders.csv", rows)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_peak_mib, home, path, rows).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    theirs, ours = [], []
    with tempfile.TemporaryDirectory() as home, Workspace(home) as workspace:
        server = Server(workspace)
        # First, while this process is small: a child's peak starts at its parent's size.
        small, large = peak_mib(home, ROWS), peak_mib(home, 10 * ROWS)
        for number in range(rounds):
            path = write_orders(Path(home) / "orders.csv", ROWS, number)
            theirs.append(with_psql(server, path))
            ours.append(with_birdplay(workspace, path, ROWS))
    baseline, seconds = statistics.median(theirs), statistics.median(ours)
    print(
        f"{ROWS:,} rows, medians of {rounds} rounds: psql {baseline:.2f} s, birdplay "
        f"{seconds:.2f} s, {seconds / baseline:.2f} times as long (target {TARGET:g})\n"
        f"Peak memory: {small:.0f} MiB, and {large:.0f} MiB at {10 * ROWS:,} rows, "
        f"{large / small:.2f} times as much (target {MEMORY_TARGET:g})"
    )
    sys.exit(seconds / baseline > TARGET or large / small > MEMORY_TARGET)


if __name__ == "__main__":
    main()
