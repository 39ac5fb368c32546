"""Each server here refuses or answers in the words of the one that it is named after."""

import json

import pytest

from birdplay.errors import ModelError, ModelReplyError
from birdplay.llm.client import CallContext, ModelClient
from birdplay.llm.endpoint import Endpoint
from birdplay.llm.replies import Reply
from tests.llm.test_client import HELLO, TOOLS, ask, client_of
from tests.model_server import Raw, calls, error, says

LENGTH = "This model's maximum context length is {window} tokens"
OVERFLOWS = {
    "vLLM 0.8": f"{LENGTH}. However, you requested {{total}} tokens ({{prompt}} in the messages, {{limit}} in the completion). Please reduce the length of the messages or completion.",
    "vLLM 0.11": f"'max_tokens' or 'max_completion_tokens' is too large: {{limit}}. {LENGTH} and your request has {{prompt}} input tokens ({{limit}} > {{window}} - {{prompt}}).",
    "vLLM 0.16": "You passed {counted} input tokens and requested {limit} output tokens. However, the model's context length is only {window} tokens. Please reduce the length of the input prompt.",
    "vLLM 0.20": f"{LENGTH}. However, you requested {{limit}} output tokens and your prompt contains at least {{counted}} input tokens, for a total of at least 9 tokens.",
    "vLLM, by characters": f"{LENGTH}. However, you requested {{limit}} output tokens and your prompt contains 12769 characters.",
    "vLLM, a small window": "max_tokens={limit} cannot be greater than max_model_len=max_total_tokens={window}.",
    "SGLang": "Requested token count exceeds the model's maximum context length of {window} tokens. You requested a total of {total} tokens: {prompt} tokens from the input messages and {limit} tokens for the completion.",
    "TGI": "Input validation error: `inputs` tokens + `max_new_tokens` must be <= {window}. Given: {prompt} `inputs` tokens and {limit} `max_new_tokens`",
    "OpenRouter": "This endpoint's maximum context length is {window} tokens. However, you requested about {total} tokens ({prompt} of text input, {limit} in the output).",
    "Anthropic": "input length and `max_tokens` exceed context limit: {prompt} + {limit} > {window}, decrease input length or `max_tokens` and try again",
    "Groq": "Please reduce the length of the messages or completion.",
}


def windowed(wording, prompt, answer=None, window=4096, unless_given=0):
    def serve(request):
        limit = request.get("max_tokens", unless_given)
        if prompt + limit <= window:
            return answer or says("Hi")
        numbers = {"total": prompt + limit, "counted": max(0, window - limit) + 1}
        return error(400, wording.format(window=window, prompt=prompt, limit=limit, **numbers))

    return serve


@pytest.mark.parametrize("wording", OVERFLOWS.values(), ids=OVERFLOWS)
def test_a_prompt_that_fits_is_answered_with_all_the_room_that_is_left(model_server, wording):
    model_server.will(windowed(wording, prompt=3000))
    client = client_of(model_server)
    assert ask(client) == "Hi"
    assert [each.get("max_tokens", 1095) for each in model_server.requests] == [4096, 1095]
    model_server.will(says("Hi"))
    ask(client)
    assert model_server.requests[-1]["max_tokens"] == 4096


@pytest.mark.parametrize("wording", OVERFLOWS.values(), ids=OVERFLOWS)
def test_a_prompt_that_does_not_fit_soon_fails_in_the_servers_words(model_server, wording):
    model_server.will(windowed(wording, prompt=5000))
    with pytest.raises(ModelError, match="It said"):
        ask(client_of(model_server), tools=TOOLS)
    assert len(model_server.requests) <= 7


def test_a_limit_is_halved_for_a_host_whose_own_is_too_high(model_server):
    model_server.will(windowed(OVERFLOWS["vLLM 0.20"], prompt=3000, unless_given=4096))
    assert ask(client_of(model_server)) == "Hi"
    assert model_server.requests[-1]["max_tokens"] == 1024


def test_a_reply_that_the_window_cuts_off_is_not_the_models_fault(model_server):
    model_server.will(windowed(OVERFLOWS["vLLM 0.8"], 4000, says("SEL", finish="length")))
    with pytest.raises(ModelError, match="too little room") as raised:
        ask(client_of(model_server))
    assert not isinstance(raised.value, ModelReplyError)


@pytest.mark.parametrize(
    "wording",
    [
        "max_tokens is too large: 4096. This model supports at most 2000 completion tokens.",
        "Invalid max_tokens value, the valid range of max_tokens is [1, 2000]",
        "`max_tokens` must be less than or equal to `2000`, less than the `context_window`",
        "max_tokens: 4096 > 2000, which is the maximum allowed number of output tokens",
    ],
)
def test_a_models_own_limit_on_a_reply_is_kept(model_server, wording):
    model_server.will(lambda r: error(400, wording) if r["max_tokens"] > 2000 else says("Hi"))
    assert ask(client := client_of(model_server)) == ask(client) == "Hi"
    assert [each["max_tokens"] for each in model_server.requests] == [4096, 2000, 2000]


def thought(tokens):
    return {"completion_tokens_details": {"reasoning_tokens": tokens}}


USAGES = {
    "OpenAI": ({"completion_tokens": 510, "total_tokens": 610, **thought(500)}, 510),
    "Gemini": ({"completion_tokens": 10, "total_tokens": 610}, 510),
    "Gemini, with no text": ({"total_tokens": 600}, 500),
    "xAI": ({"completion_tokens": 300, "total_tokens": 610, **thought(210)}, 510),
    "no total": ({"completion_tokens": 10, **thought(500)}, 510),
    "a cache in the total": (
        {"completion_tokens": 10, "total_tokens": 910, "cache_read_input_tokens": 800},
        10,
    ),
    "nulls": ({"completion_tokens": 10, "total_tokens": None, **thought(None)}, 10),
}


@pytest.mark.parametrize(("usage", "written"), USAGES.values(), ids=USAGES)
def test_reasoning_is_costed_once(model_server, usage, written):
    model_server.will(Raw(200, says("Hi").body | {"usage": {"prompt_tokens": 100, **usage}}))
    ask(client_of(model_server, output_price=1_000_000), context := CallContext())
    assert (context.meter.usage.output_tokens, context.meter.usage.cost) == (written, written)


@pytest.mark.parametrize(
    ("model", "recorded"), [("deepseek-v4-pro", None), ("deepseek-ai/DeepSeek-R1", 0)]
)
def test_a_temperature_that_is_ignored_is_not_recorded(model_server, model, recorded):
    model_server.will(says("Hi", reasoning_content="Hm."))
    client = ModelClient(Endpoint(model=model, address=model_server.address), 20)
    ask(client, context := CallContext())
    assert context.meter.usage.temperatures == (recorded,)


def choice(**fields):
    return Raw(200, {"choices": [fields], "usage": {"prompt_tokens": 7}})


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (choice(finish_reason="content_filter: PROHIBITED_CONTENT"), "content filter"),
        (choice(finish_reason="length", message=None), "cut off"),
        (choice(finish_reason="function_call_filter: MALFORMED_FUNCTION_CALL"), "empty"),
        (says(None, refusal="I cannot help."), "declined: I cannot help"),
        (says(None, tool_calls=[{"function": {"name": None}}]), "empty"),
    ],
)
def test_a_choice_with_nothing_in_it_is_the_models_doing(model_server, answer, message):
    model_server.will(answer)
    with pytest.raises(ModelReplyError, match=message):
        ask(client_of(model_server), context := CallContext(), tools=TOOLS)
    assert context.meter.usage.input_tokens


@pytest.mark.parametrize(
    "failure",
    [
        choice(message={"content": "H"}, error={"code": 502, "message": "Provider lost"}),
        says("H", finish="insufficient_system_resource"),
    ],
)
def test_a_reply_that_failed_midway_is_asked_for_again(model_server, failure):
    model_server.will(failure, says("Hi"))
    assert ask(client_of(model_server)) == "Hi"


@pytest.mark.parametrize(
    ("answer", "reply"),
    [
        (
            says([{"type": "thinking", "thinking": [{"text": "Hm."}]}, {"text": "Hi"}]),
            Reply("Hi", "Hm."),
        ),
        (says("<thought>Hm.</thought>Hi"), Reply("Hi", "Hm.")),
        (says("Hi \ud83d", tool_calls=[]), Reply("Hi ?")),
    ],
)
def test_odd_replies_are_read(model_server, answer, reply):
    model_server.will(answer)
    assert client_of(model_server).chat(HELLO, lambda each: each, CallContext()) == reply


def test_the_words_of_a_provider_behind_openrouter_are_heeded(model_server):
    raw = json.dumps({"error": {"message": "temperature is not supported"}})
    refusal = Raw(400, {"error": {"message": "Provider returned error", "metadata": {"raw": raw}}})
    model_server.will(lambda request: refusal if "temperature" in request else calls("wave"))
    assert ask(client_of(model_server), tools=TOOLS) == "wave"
    assert "max_tokens" in model_server.requests[-1]


@pytest.mark.parametrize(
    ("most", "refusal", "refused"),
    [
        (100, error(400, "at most 100 requests can be in one batch"), 0),
        (32, error(413, "batch size 100 > maximum allowed batch size 32"), 2),
        (10, error(400, "batch size is invalid, it should not be larger than 10."), 4),
    ],
)
def test_embeddings_come_in_batches_that_the_server_takes(model_server, most, refusal, refused):
    def embed(request):
        data = [{"index": i or None, "embedding": [int(t)]} for i, t in enumerate(request["input"])]
        usage = {"total_tokens": len(data)}
        return refusal if len(data) > most else Raw(200, {"data": data, "usage": usage})

    model_server.will(embed)
    found = client_of(model_server).embed(list(map(str, range(250))), context := CallContext())
    assert found == [[number] for number in range(250)]
    assert sum(len(each["input"]) > most for each in model_server.requests) == refused
    assert (context.meter.usage.input_tokens, context.meter.usage.output_tokens) == (250, 0)
