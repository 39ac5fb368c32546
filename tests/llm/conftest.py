import asyncio

import pytest


@pytest.fixture
def slept(model_server, monkeypatch):
    """The seconds of each wait of the openai library, which then passes at once."""
    waits = []

    async def sleep(seconds):
        waits.append(seconds)
        await asyncio.sleep(0)

    monkeypatch.setattr("anyio.sleep", sleep)
    monkeypatch.setattr("openai._base_client.INITIAL_RETRY_DELAY", 0.5)
    return waits
