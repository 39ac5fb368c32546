import shlex
import sys

import pytest

from birdplay import extras

PYTHON = "/my envs/bin/python"
PIP = [PYTHON, "-m", "pip", "install"]


def command(monkeypatch, root, *, has_pip):
    monkeypatch.setattr(extras, "_ROOT", root)
    monkeypatch.setattr(sys, "executable", PYTHON)
    monkeypatch.setattr("importlib.util.find_spec", lambda name: has_pip)
    message = extras.needs_extra("A cluster", "dask")
    assert message.startswith("A cluster needs the extra birdplay[dask].")
    return shlex.split(message.split(": ")[1])


@pytest.fixture
def checkout(tmp_path):
    (root := tmp_path / "my birdplay").mkdir()
    (root / "app.py").touch()
    (root / "pyproject.toml").touch()
    return root


def test_an_installed_birdplay_is_named_to_the_installer_that_its_python_has(monkeypatch, tmp_path):
    assert command(monkeypatch, tmp_path, has_pip=True) == [*PIP, "birdplay[dask]"]
    with_uv = command(monkeypatch, tmp_path, has_pip=False)
    assert with_uv == ["uv", "pip", "install", "--python", PYTHON, "birdplay[dask]"]


def test_a_checkout_is_installed_from_its_folder_and_never_by_its_name(monkeypatch, checkout):
    assert command(monkeypatch, checkout, has_pip=True) == [*PIP, "-e", f"{checkout}[dask]"]


def test_the_uv_that_make_installed_is_used(monkeypatch, checkout):
    (uv := checkout / ".tools" / "bin" / "uv").parent.mkdir(parents=True)
    uv.touch(0o755)
    assert command(monkeypatch, checkout, has_pip=False)[0] == str(uv)
