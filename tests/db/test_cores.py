"""Pages keep to one core, and neither a job nor what it starts does."""

import subprocess
import sys

import pytest

_PROGRAM = """
import os, subprocess, sys
from birdplay.db.cores import keep_to_one_core, on_every_core
from birdplay.jobs import Job

def cores(_=None):
    child = [sys.executable, "-c", "import os; print(len(os.sched_getaffinity(0)))"]
    return int(subprocess.check_output(child))

every = cores()
keep_to_one_core()
assert (cores(), Job(cores).result(), on_every_core()(cores)(), cores()) == (1, every, every, 1)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux lets a thread choose its cores.")
def test_only_what_draws_pages_is_kept_to_one_core():
    assert subprocess.run([sys.executable, "-c", _PROGRAM], check=False).returncode == 0
