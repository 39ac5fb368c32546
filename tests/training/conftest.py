import pytest

from tests.training.tiny_t5 import write_tiny_t5


@pytest.fixture(scope="session")
def tiny_t5(tmp_path_factory):
    pytest.importorskip("torch", reason="`make cpu-torch` installs it.")
    return write_tiny_t5(tmp_path_factory.mktemp("tiny-t5"))
