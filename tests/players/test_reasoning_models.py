"""Each server refuses a tool call that comes back without what it sent with it."""

import pytest

import birdplay
from tests.model_server import acts, calls, error, says
from tests.support import run_birdplay, spawn_birdplay

SIGNATURE = "c2lnbmF0dXJl"
UNSIGNED = "skip_thought_signature_validator"
LONG = "Hm. " * 1000


def said(request):
    return [each for each in request["messages"] if each["role"] == "assistant"]


def next_call(request, of_call=(), **of_message):
    turn = len(said(request))
    name = "get_all_external_knowledge_names" if turn < 2 else "give_up"
    call = {"id": f"own-{turn}", "function": {"name": name, "arguments": "{}"}, **dict(of_call)}
    return says("Let me see.", tool_calls=[call], **of_message)


def deepseek(request):
    if not all(each.get("reasoning_content") for each in said(request)):
        return error(400, "The `reasoning_content` in the thinking mode must be passed back.")
    return next_call(request, reasoning_content=LONG)


def gemini(request):
    for each in said(request):
        given = each["tool_calls"][0].get("extra_content", {}).get("google", {})
        if given.get("thought_signature") not in (SIGNATURE, UNSIGNED):
            return error(400, "Function call is missing a thought_signature in functionCall parts.")
    return next_call(request, {"extra_content": {"google": {"thought_signature": SIGNATURE}}})


def openrouter(request):
    def details(call_id):
        return [{"type": "reasoning.encrypted", "id": call_id, "data": SIGNATURE}]

    if any(e.get("reasoning_details") != details(e["tool_calls"][0]["id"]) for e in said(request)):
        return error(400, "Provider returned error")
    return next_call(request, reasoning_details=details(f"own-{len(said(request))}"))


def start(workspace, agent="model:m"):
    return workspace.start_session("demo", "cafe_2", agent=agent)


def played(session):
    session.run()
    view = session.view()
    assert view.state.ending == "gave_up" and len(view.steps) == 3
    return view


@pytest.mark.parametrize("server", [deepseek, gemini, openrouter])
def test_what_came_with_a_call_goes_back_to_the_model_alone(workspace, model_server, server):
    model_server.will(server)
    (begun := start(workspace)).step()
    with birdplay.Workspace(workspace.home) as restarted:
        view = played(restarted.session(begun.id))
    assert ["tools" in each for each in model_server.requests] == [True] * 3
    call, result = model_server.requests[-1]["messages"][-2:]
    assert (call["content"], result["tool_call_id"]) == ("Let me see.", "own-1")
    assert call.get("reasoning_content", LONG) == LONG
    assert SIGNATURE not in repr([view, begun.agent.view(), workspace.debugger.case(begun.id)])
    assert not view.usage.fallbacks


def test_a_run_is_resumed_in_another_process_and_exports_no_signature(
    workspace, model_server, tmp_path
):
    model_server.will(gemini, error(404, "Gone"), gemini)
    run = workspace.run("demo", agent="model:m", tasks=["cafe_2"])
    assert not spawn_birdplay(workspace.home, "run", "--resume", run.id).returncode
    assert workspace.runs.get(run.id).results[0].ending == "gave_up"
    assert model_server.prompt().count(SIGNATURE) == 2 and len(model_server.requests) == 4
    for form in ("adk", "atif", "chat"):
        out = tmp_path / form
        assert not run_birdplay(
            workspace.home, "export", "run", run.id, "--format", form, "--out", out
        ).returncode
        files = [each for each in (out, *out.glob("**/*")) if each.is_file()]
        assert files and not any(SIGNATURE in each.read_text() for each in files)


@pytest.mark.parametrize("server", [deepseek, gemini])
def test_a_fork_of_another_models_steps_keeps_its_tools(workspace, model_server, server):
    model_server.will(openrouter)
    (first := start(workspace, "model:other")).step()
    first.end()
    model_server.will(server)
    view = played(workspace.debugger.fork(workspace.debugger.case(first.id), 1, agent="model:m"))
    assert all("tools" in each for each in model_server.requests) and view.usage.calls == 3
    assert "reasoning_details" not in model_server.prompt(1)


@pytest.mark.parametrize(
    "words",
    ["property 'reasoning_content' is unsupported for a tool call", "Bad request"],
)
def test_a_server_that_takes_no_reasoning_back_is_sent_none(workspace, model_server, words):
    def serve(request):
        refused = any("reasoning_content" in each for each in said(request))
        return error(400, words) if refused else next_call(request, reasoning_content="Hm.")

    model_server.will(serve)
    played(start(workspace))
    assert all("tools" in each and "temperature" in each for each in model_server.requests)


def test_reasoning_that_overflows_the_window_is_shortened(workspace, model_server):
    def serve(request):
        overflows = sum(len(each["reasoning_content"]) for each in said(request)) > 5000
        return (
            error(400, "the request exceeds the context size") if overflows else deepseek(request)
        )

    model_server.will(serve)
    played(start(workspace))
    assert [len(each["reasoning_content"]) for each in said(model_server.requests[-1])] == [
        1500
    ] * 2


def gpt(request):
    if "tools" in request and request.get("reasoning_effort") != "none":
        return error(400, "Function tools with reasoning_effort are not supported for gpt-5.6.")
    if "temperature" in request:
        return error(400, "'temperature' does not support 0 with this model.")
    return calls("give_up")


def toolless(request):
    return error(400, "m does not support tools") if "tools" in request else acts("give_up")


@pytest.mark.parametrize(("server", "told"), [(gpt, "reasoning off"), (toolless, "acted in JSON")])
def test_a_run_says_what_the_model_had_to_do_without(workspace, model_server, server, told):
    model_server.will(server)
    run = workspace.run("demo", agent="model:m", tasks=["cafe_1", "cafe_2"])
    (warning,) = run.warnings
    assert warning.startswith("In 2 of 2 tasks the model") and told in warning
