import pytest

from tests.support import task


@pytest.fixture(scope="session")
def shop(add_either):
    return add_either(task(gold="SELECT name FROM items ORDER BY id", conditions={"order": True}))
