"""A prompt that the server cuts is an outage, and no honest count is taken for a cut."""

import json
import re
from itertools import takewhile

import pytest

from birdplay.errors import ModelError
from birdplay.llm.client import CallContext, ModelClient
from birdplay.llm.endpoint import Endpoint
from tests.model_server import Raw, calls, error, says

TOKENISERS = {
    "usual": lambda text: len(text) // 4,
    "by words": lambda text: len(text.split()),
    "by characters": len,
    "thrifty": lambda text: len(text) // 9,
}
ROW = "Order 1042 of the Morning Rush blend was served at table 7. "


def text_of(messages):
    return "\n".join(f"{each['role']} {each['content']}" for each in messages)


def usual(messages):
    return TOKENISERS["usual"](text_of(messages))


def reporting(usage, answer=None, **more):
    """`usage` is given the messages, and gives their count or the whole record."""

    def respond(request):
        found = usage(request["messages"])
        record = {"prompt_tokens": found} if isinstance(found, int) else found
        return Raw(200, (answer or says("Go on")).body | {"usage": record, **more})

    return respond


def dropping(window, keep=1):
    """The oldest messages go, after the first few. What is still too long is cut."""

    def count(messages):
        while usual(messages) > window and len(messages) > keep + 1:
            messages = messages[:keep] + messages[keep + 1 :]
        return min(usual(messages), window)

    return count


def conversation(turns, rows=12):
    messages = [{"role": "system", "content": ROW * 30}, {"role": "user", "content": "Top shops?"}]
    for turn in range(turns):
        yield messages
        said = {"role": "assistant", "content": f"SELECT {turn}"}
        messages = [*messages, said, {"role": "user", "content": f"{turn} {ROW * rows}"}]


def talk(server, prompts):
    client = ModelClient(Endpoint(model="m", address=server.address), 20)
    for messages in prompts:
        yield messages
        client.chat(messages, str, CallContext())


@pytest.mark.parametrize("rows", [3, 12, 50])
@pytest.mark.parametrize(
    ("window", "count", "more"),
    [
        (4096, dropping(4096), {"system_fingerprint": "fp_ollama"}),
        (4096, dropping(4096, keep=2), {}),
        (4096, lambda messages: min(usual(messages), 4096), {}),
        (4096, lambda messages: usual(messages) if usual(messages) <= 4096 else 2050, {}),
        (3000, dropping(3000), {}),
    ],
    ids=["oldest", "middle", "tokens", "half", "odd window"],
)
def test_a_conversation_is_stopped_as_it_outgrows_the_window(
    model_server, window, count, more, rows
):
    model_server.will(reporting(count, **more))
    sent = []
    with pytest.raises(ModelError, match=r"cut the prompt.*OLLAMA_CONTEXT_LENGTH=\d+") as raised:
        sent += talk(model_server, conversation(100, rows))
    assert usual(sent[-1]) > window - 100
    assert usual(sent[-2 if window == 4096 else -4]) <= window
    assert int(re.findall(r"=(\d+)", str(raised.value))[0]) > usual(sent[-1]) + 4096


@pytest.mark.parametrize(("window", "rows"), [(4096, 280), (4096, 3000), (700, 100)])
def test_one_long_prompt_is_noticed_too(model_server, window, rows):
    model_server.will(reporting(dropping(window)))
    client = ModelClient(Endpoint(model="m", address=model_server.address), 20)
    with pytest.raises(ModelError, match=f"read only {window:,} tokens"):
        client.sample(
            [{"role": "user", "content": ROW * rows}], CallContext(), n=2, temperature=0.8
        )


def cached(record):
    """A server that keeps the last prompt, and reports `record(new tokens, cached tokens)`."""
    last = [""]

    def usage(messages):
        text = text_of(messages)
        same = takewhile(lambda pair: pair[0] == pair[1], zip(text, last[0], strict=False))
        kept, last[0] = len(list(same)) // 4, text
        return record(usual(messages) - kept, kept)

    return usage


HONEST = {
    **{name: (lambda m, count=count: count(text_of(m))) for name, count in TOKENISERS.items()},
    "no usage": lambda _: None,
    "no count": lambda _: {"completion_tokens": 3},
    "zero": lambda _: 0,
    "a stand-in": lambda _: 1500,
    "odd details": lambda m: {"prompt_tokens": usual(m), "prompt_tokens_details": [None]},
    "cached within": cached(
        lambda new, old: {
            "prompt_tokens": new + old,
            "prompt_tokens_details": {"cached_tokens": old},
        }
    ),
    "cached apart": cached(lambda new, old: {"prompt_tokens": new, "cache_read_input_tokens": old}),
    "cached unsaid": cached(lambda new, _: new),
}


@pytest.mark.parametrize("server", HONEST)
def test_an_honest_server_is_not_accused_and_is_seldom_tested(model_server, server):
    model_server.will(reporting(HONEST[server]))
    assert len(list(talk(model_server, conversation(30, rows=25)))) == 30
    tests = len(model_server.requests) - 30
    assert tests <= (45 if server == "cached unsaid" else 9)


@pytest.mark.parametrize("mode", ["c", "single"])
def test_a_run_counts_it_as_an_outage(workspace, model_server, mode):
    count = lambda messages: min(len(json.dumps(messages)) // 4, 300)  # noqa: E731
    model_server.will(reporting(count, calls("submit_sql", sql="SELECT 1")))
    (result,) = workspace.run("demo", agent="model:m", mode=mode, tasks=["cafe_1"]).results
    assert (result.failure, result.submitted) == ("outage", 0)
    assert "OLLAMA_CONTEXT_LENGTH" in result.problem


def test_usage_holds_the_temperatures_that_were_answered(model_server):
    client = ModelClient(Endpoint(model="m", address=model_server.address, temperature=0.5), 20)
    hello, taken, refused = [{"role": "user", "content": "Hello"}], CallContext(), CallContext()
    model_server.will(says("Hi"), error(400, "temperature takes only 1"), says("Hi"))
    client.chat(hello, str, taken)
    client.chat(hello, str, refused)
    assert (taken.meter.usage.temperatures, refused.meter.usage.temperatures) == ((0.5,), (None,))
    assert (refused.meter.usage + taken.meter.usage).temperatures == (0.5, None)
