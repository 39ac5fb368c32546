import asyncio
import logging
import threading

import pytest

from birdplay.errors import CancelledError, ModelError, ModelReplyError
from birdplay.llm.client import CallContext, ModelClient
from birdplay.llm.endpoint import Endpoint, Role
from birdplay.llm.probe import probe
from birdplay.llm.replies import Reply, UnusableReplyError
from tests.model_server import DROP, HANG, KEY, TRICKLE, ModelServer, Raw, calls, error, says
from tests.support import eventually

HELLO = [{"role": "user", "content": "Hello"}]
TOOLS = [{"type": "function", "function": {"name": "wave"}}]


def client_of(server, timeout=20, **fields):
    return ModelClient(Endpoint(model="m", address=server.address, key=KEY, **fields), timeout)


def ask(client, context=None, **options):
    def read(reply):
        if reply.text == "nonsense":
            raise UnusableReplyError("Talk sense.")
        return reply.tool_call.name if reply.tool_call else reply.text

    return client.chat(HELLO, read, context or CallContext(), **options)


def test_tokens_time_and_cost_include_the_replies_that_were_thrown_away(model_server):
    model_server.will(error(503, "Busy"), says("nonsense"), says("Hi"))
    context = CallContext()
    assert ask(client_of(model_server, input_price=2, output_price=10), context) == "Hi"
    usage = context.meter.usage
    assert (usage.calls, usage.input_tokens, usage.output_tokens) == (3, 200, 20)
    assert usage.cost == pytest.approx(0.0006)
    assert usage.seconds > 0
    assert model_server.keys == [f"Bearer {KEY}"] * 3


def test_without_prices_the_cost_is_unknown_and_not_zero(model_server):
    model_server.will(Raw(200, {"choices": [{"message": {"content": "Hi"}}], "usage": None}))
    context = CallContext()
    assert ask(client_of(model_server), context) == "Hi"
    assert context.meter.usage.cost is None


FAULTS = {
    "overload": (Raw(502, "<html>Bad gateway</html>"), 4, "HTTP 502"),
    "dropped connection": (DROP, 4, "dropped the connection"),
    "not JSON": (Raw(200, "<html>Welcome</html>"), 4, "other than an OpenAI reply"),
    "no choices": (Raw(200, {"choices": []}), 4, "other than an OpenAI reply"),
    "empty": (says(None), 3, "was empty"),
    "cut off": (says("SELECT", finish="length"), 3, "cut off"),
    "malformed": (says("nonsense"), 3, "Talk sense"),
}


@pytest.mark.parametrize(("fault", "tries", "message"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_retried_but_not_for_ever(model_server, fault, tries, message):
    model_server.will(*[fault] * (tries - 1), says("Hi"), fault)
    assert ask(client_of(model_server)) == "Hi"
    with pytest.raises(ModelError, match=message):
        ask(client_of(model_server))
    assert len(model_server.requests) == 2 * tries


@pytest.mark.parametrize("fault", [HANG, TRICKLE], ids=["silent", "trickling"])
def test_a_server_that_never_finishes_times_out_twice(model_server, fault):
    model_server.will(fault)
    with pytest.raises(ModelError, match=r"did not answer within 0\.5 s"):
        ask(client_of(model_server, timeout=0.5), context := CallContext())
    assert context.meter.usage.calls == 2


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (error(401, "Incorrect key sk-test-01***def"), r"refused the key.*401\)\.$"),
        (error(404, "model 'm' not found"), "no such model.*'m' not found"),
        (error(400, "the request exceeds the available context size"), "context size"),
    ],
)
def test_what_waiting_cannot_mend_is_not_retried(model_server, fault, message):
    model_server.will(fault)
    with pytest.raises(ModelError, match=message):
        ask(client_of(model_server))
    assert len(model_server.requests) == 1


def test_a_closed_port_is_named(model_server):
    with ModelServer() as closed:
        pass
    with pytest.raises(ModelError, match=f"{closed.address} cannot be reached"):
        ask(client_of(closed))


def test_a_model_is_told_what_was_wrong_and_given_more_room(model_server):
    model_server.will(says("nonsense"), says("H", finish="length"), says("Hi"))
    ask(client_of(model_server, max_tokens=50))
    assert model_server.requests[1]["messages"][-1] == {"role": "user", "content": "Talk sense."}
    assert [request["max_tokens"] for request in model_server.requests] == [50, 50, 100]


@pytest.mark.parametrize(
    ("parameter", "refusal"),
    [
        ("max_tokens", error(400, "Unsupported: 'max_tokens'. Use 'max_completion_tokens'.")),
        ("temperature", error(400, "'temperature' does not support 0 with this model.")),
        ("temperature", Raw(422, {"detail": [{"loc": ["body", "temperature"]}]})),
        ("response_format", error(500, "Failed to parse the grammar")),
        ("n", error(400, "n_cmpl cannot be greater than the number of slots")),
    ],
)
def test_a_refused_parameter_is_left_out_from_then_on(model_server, parameter, refusal):
    model_server.will(lambda request: refusal if parameter in request else says("Hi"))
    client = client_of(model_server)
    for _ in range(2):
        assert ask(client, schema={"type": "string"}) == "Hi"
        assert client.sample(HELLO, CallContext(), n=2) == [Reply("Hi")]
    assert sum(parameter in request for request in model_server.requests) == 1
    if parameter == "max_tokens":
        assert model_server.requests[-1]["max_completion_tokens"] == 4096


def test_an_error_that_names_nothing_must_come_twice_to_cost_a_parameter(model_server):
    client = client_of(model_server)
    model_server.will(
        error(400, "Hiccup"), says("Hi"), says("Hi"), error(400, "Hiccup"), says("Hi")
    )
    for _ in range(4):
        ask(client)
    assert "temperature" in model_server.requests[-1]
    model_server.will(lambda r: Raw(400, "Bad request") if "temperature" in r else says("Hi"))
    model_server.requests.clear()
    for _ in range(4):
        ask(client)
    assert sum("temperature" in request for request in model_server.requests) == 2


def test_a_prompt_that_is_too_long_is_sent_once(model_server):
    model_server.will(error(400, "The tools exceed the context length"))
    with pytest.raises(ModelError):
        ask(client_of(model_server), tools=TOOLS)
    assert len(model_server.requests) == 1


def test_no_part_of_a_key_comes_back_and_no_other_goes_out(model_server, monkeypatch):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "authorization: Bearer other\nX-Key: other")
    model_server.will(error(404, f"No model for {KEY[:15]}***"))
    with pytest.raises(ModelError, match=r"for \[key\]\.$"):
        ask(client_of(model_server))
    assert model_server.keys == [f"Bearer {KEY}"] and "other" not in model_server.headers


def test_a_request_that_is_bad_in_any_form_teaches_the_client_nothing(model_server):
    model_server.will(error(400, "No."), error(400, "No."), says("Hi"))
    client = client_of(model_server)
    with pytest.raises(ModelError, match="It said: No"):
        ask(client)
    ask(client)
    assert "temperature" in model_server.requests[-1]


@pytest.mark.parametrize(("given", "kept"), [(1, 1), (3, 3), (9, 5)])
def test_a_sample_has_as_many_of_its_replies_as_the_server_gives(model_server, given, kept):
    model_server.will(says(*["Hi"] * given))
    assert client_of(model_server).sample(HELLO, CallContext(), n=5) == [Reply("Hi")] * kept
    assert [request["n"] for request in model_server.requests] == [5]


@pytest.mark.parametrize(
    "answer",
    [
        error(400, "m does not support tools"),
        error(400, '"auto" tool choice requires --enable-auto-tool-choice'),
        error(500, "tools param requires --jinja flag"),
        error(400, "No."),
        says("nonsense"),
    ],
)
def test_a_server_that_refuses_or_ignores_tools_is_found_out(model_server, answer):
    model_server.will(answer)
    client = client_of(model_server)
    for still in (True, False):
        assert (
            client.with_tools_or_else(
                lambda: ask(client, tools=TOOLS), lambda: "JSON", CallContext()
            )
            == "JSON"
        )
        assert client.takes_tools == still


def test_a_server_that_refuses_everything_for_a_while_does_not_lose_its_tools(model_server):
    model_server.will(error(400, "Bad request"))
    client = client_of(model_server)
    with pytest.raises(ModelError):
        client.with_tools_or_else(
            lambda: ask(client, tools=TOOLS), lambda: ask(client), CallContext()
        )
    assert client.takes_tools


def test_one_lapse_does_not_cost_a_model_its_tools(model_server):
    model_server.will(calls("wave"), says("nonsense"), calls("wave"))
    client = client_of(model_server)
    assert [ask(client, tools=TOOLS), ask(client, tools=TOOLS)] == ["wave", "wave"]


@pytest.mark.parametrize("answer", [HANG, error(429, "Wait", Retry_After="25")])
def test_a_call_can_be_cancelled(model_server, answer):
    model_server.will(answer)
    context = CallContext()
    threading.Thread(
        target=lambda: eventually(lambda: model_server.requests) and context.cancel.set()
    ).start()
    with pytest.raises(CancelledError):
        ask(client_of(model_server), context)


def test_it_works_where_a_loop_is_running_as_in_a_notebook(model_server):
    async def cell():
        return ask(client_of(model_server))

    model_server.will(says("Hi"))
    outcome = []
    # The browser's driver may hold a loop on this thread already.
    thread = threading.Thread(target=lambda: outcome.append(asyncio.run(cell())))
    thread.start()
    thread.join()
    assert outcome == ["Hi"]


def test_a_key_that_the_server_echoes_goes_no_further(model_server, caplog):
    caplog.set_level(logging.DEBUG)
    model_server.will(says(f"Your key is {KEY}"), error(500, f"Bad header {KEY}"))
    client = client_of(model_server)
    assert ask(client) == "Your key is [key]"
    with pytest.raises(ModelError, match=r"Bad header \[key\]"):
        ask(client)
    assert KEY not in caplog.text + repr(client.endpoint)


@pytest.mark.parametrize(
    "answer",
    [
        says("<think>Hm.</think>\nHi"),
        says("Hm.</think>Hi"),
        says("Hi", reasoning_content="Hm."),
        says([{"type": "text", "text": "Hi"}], reasoning="Hm."),
    ],
)
def test_reasoning_is_told_from_the_answer(model_server, answer):
    model_server.will(answer)
    assert client_of(model_server).chat(HELLO, lambda r: r, CallContext()) == Reply("Hi", "Hm.")


def test_json_is_found_among_prose():
    text = 'So {"broken": } then\n```json\n{"a": {"b": "x\ny"}}\n``` and {"c": 1}'
    assert list(Reply(text).objects()) == [{"a": {"b": "x\ny"}}, {"c": 1}]


def test_embeddings_keep_their_order_across_batches(model_server):
    def embed(request):
        data = [{"index": i, "embedding": [int(t)]} for i, t in enumerate(request["input"])]
        return Raw(200, {"data": data[::-1]})

    model_server.will(embed, embed, Raw(200, {"data": []}))
    client = client_of(model_server)
    assert client.embed(list(map(str, range(200))), CallContext()) == [[n] for n in range(200)]
    with pytest.raises(ModelError, match="one embedding for each"):
        client.embed(["1"], CallContext())


@pytest.mark.parametrize(
    ("role", "answer", "found"),
    [
        (Role.AGENT, calls("ready"), "it calls tools"),
        (Role.AGENT, says("ready"), "it will act in JSON"),
        (Role.USER, says("ready"), "Connected to m. The test took 1 call, 100 tokens in"),
        (Role.EMBEDDINGS, Raw(200, {"data": [{"embedding": [1, 2]}]}), "of 2 numbers"),
    ],
)
def test_a_connection_test_says_what_the_server_can_do(model_server, role, answer, found):
    model_server.will(answer)
    assert found in probe(client_of(model_server), role, CallContext())


def test_a_model_that_only_babbles_is_told_from_an_outage(model_server):
    model_server.will(says("nonsense"))
    with pytest.raises(ModelReplyError):
        ask(client_of(model_server))
