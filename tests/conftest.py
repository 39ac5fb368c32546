import gc
import itertools
import os
from pathlib import Path

import pytest
from hypothesis import settings

from birdplay import Workspace
from tests.model_server import KEY, ModelServer
from tests.support import ROOT, write_dataset, write_sqlite_dataset

settings.register_profile("quick", derandomize=True, max_examples=150, deadline=None, database=None)
settings.load_profile("quick")

DATA = Path(os.environ.get("BIRDPLAY_TEST_DATA", ROOT.parent / "shared" / "data")).resolve()
NO_DATA = "The public test data is absent; BIRDPLAY_TEST_DATA names its folder."
NO_HUB = "The model hub cannot be reached."
# Of one length, so that a name with a digit added is never another.
_names = (f"set{number:04}" for number in itertools.count())

# Their files run early, so that no process is left to finish one alone.
_LONG = ("training", "workers", "morph")
gc.set_threshold(20_000)  # As the command does.

# A test must never meet the home, the servers or the keys of the person who runs it.
for _name in [name for name in os.environ if name.startswith(("BIRDPLAY_", "OPENAI_"))]:
    del os.environ[_name]


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than the cores, since each process spends some of its time waiting."""
    return (os.cpu_count() or 1) + 1


def pytest_collection_modifyitems(items):
    """Browser tests come first, since their pages list all that a home holds."""
    items.sort(
        key=lambda item: ("browser" not in item.fixturenames, item.path.parent.name not in _LONG)
    )
    gc.freeze()  # The collector need never look at the modules again.


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI a test may skip only for want of the public data, or of the model hub."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        excused = NO_DATA in str(report.longrepr) and not DATA.is_dir()
        if not excused and NO_HUB not in str(report.longrepr):
            report.outcome, report.longrepr = "failed", f"Skipped in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip(NO_DATA)
    return DATA


@pytest.fixture(scope="session")
def workspace(tmp_path_factory):
    with Workspace(tmp_path_factory.mktemp("home")) as workspace:
        workspace.server_version()
        yield workspace


@pytest.fixture
def open_workspace(workspace, monkeypatch):
    """Another workspace on the same home and server, with settings of its own."""
    opened = []

    def open_(**settings):
        for name, value in settings.items():
            monkeypatch.setenv(f"BIRDPLAY_{name.upper()}", str(value))
        opened.append(Workspace(workspace.home))
        return opened[-1]

    yield open_
    for each in opened:
        each.close()


@pytest.fixture
def model_server(monkeypatch):
    """A server on loopback, which the environment names for every role."""
    with ModelServer() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.address)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        # Each address gets a client, which would read the whole file of trusted certificates.
        monkeypatch.delenv("SSL_CERT_FILE", raising=False)
        monkeypatch.setenv("SSL_CERT_DIR", os.environ.get("SSL_CERT_DIR", "/etc/ssl/certs"))
        monkeypatch.setattr("openai._base_client.INITIAL_RETRY_DELAY", 0.005)
        yield server


@pytest.fixture
def name():
    return next(_names)


@pytest.fixture(scope="session")
def add_dataset(workspace, tmp_path_factory):
    """Import tasks on the database `shop`, and give the new dataset's name."""

    def add(*tasks, trust_tests=True, **files):
        name = next(_names)
        folder = write_dataset(tmp_path_factory.mktemp("source"), tasks, **files)
        workspace.import_dataset(folder, name, trust_tests=trust_tests)
        return name

    return add


@pytest.fixture(scope="session")
def add_sqlite(workspace, tmp_path_factory):
    """Like `add_dataset`, on SQLite."""

    def add(*tasks, **script):
        name = next(_names)
        folder = write_sqlite_dataset(tmp_path_factory.mktemp("source"), tasks, **script)
        workspace.import_dataset(folder, name, trust_tests=True)
        return name

    return add


@pytest.fixture(scope="session", params=["postgres", "sqlite"])
def add_either(request, add_dataset, add_sqlite):
    return add_dataset if request.param == "postgres" else add_sqlite


@pytest.fixture(scope="session")
def bird(workspace, data):
    return workspace.import_dataset(data / "bird-sql", "bird")


@pytest.fixture(scope="session")
def alien(workspace, data):
    return workspace.import_dataset(data / "bird-interact", "alien", trust_tests=True)
