"""What it costs to play from outside, as ratios within one run. It fails if a target is missed.

Each module of this package that has `measure(workspace) -> bool` is a measure. The workspace has
the dataset `alien`, and the result says whether the target was met.
"""

import argparse
import pkgutil
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.setting import with_alien
from birdplay import Workspace
from birdplay.tasks.layout import TASKS_FILE


def main() -> None:
    names = (each.name for each in pkgutil.iter_modules([str(Path(__file__).parent)]))
    modules = {name: import_module(f"{__package__}.{name}") for name in names if name[0] != "_"}
    measures = {name: each for name, each in modules.items() if hasattr(each, "measure")}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=list(measures), help="default: all")
    arguments, missed = with_alien(parser), []
    with tempfile.TemporaryDirectory() as home, Workspace(home) as workspace:
        tasks = _mended(arguments.folder, Path(home))
        workspace.import_dataset(arguments.folder, "alien", tasks=tasks, trust_tests=True)
        print(f"PostgreSQL {workspace.server_version()}")
        for name in arguments.only or measures:
            print(f"\n{name}: {(measures[name].__doc__ or '').splitlines()[0]}", flush=True)
            if not measures[name].measure(workspace):
                missed.append(name)
    sys.exit(f"Missed: {', '.join(missed)}" if missed else 0)


def _mended(folder: Path, scratch: Path) -> Path:
    """As it is published, the test of M_1's follow-up is no Python: its first line is indented."""
    text = (folder / TASKS_FILE).read_text("utf-8")
    (scratch / TASKS_FILE).write_text(text.replace("    def test_case", "def test_case"), "utf-8")
    return scratch / TASKS_FILE


if __name__ == "__main__":
    main()
