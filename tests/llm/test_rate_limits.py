import itertools
import time
from email.utils import formatdate

import pytest

from birdplay.errors import CancelledError, ModelError
from birdplay.jobs import Job
from birdplay.llm.client import CallContext
from birdplay.llm.endpoint import Role
from birdplay.llm.models import Models
from birdplay.llm.probe import probe_role
from tests.llm.test_client import ask, client_of
from tests.model_server import HANG, Raw, calls, error, says
from tests.support import eventually

EXCEEDED = "You exceeded your current quota, please check your plan and billing details."


def gemini(quota, message=EXCEEDED):
    details = [{"violations": [{"quotaId": quota}]}, {"retryDelay": "41s"}]
    return Raw(429, [{"error": {"code": 429, "message": message, "details": details}}])


@pytest.mark.parametrize(
    ("refusal", "seconds"),
    [
        (error(429, "Wait", Retry_After="60"), 60),
        (error(429, "Wait", Retry_After="200"), 200),
        (error(429, "Wait", Retry_After_Ms="45000"), 45),
        (lambda _: error(429, "Wait", Retry_After=formatdate(time.time() + 60, usegmt=True)), 60),
        (error(429, "Rate limit reached on tokens per day (TPD)", Retry_After="90"), 90),
        (error(503, "Overloaded", Retry_After="60"), 60),
        (gemini("GenerateRequestsPerMinutePerProjectPerModel-FreeTier"), 41),
    ],
)
def test_the_wait_that_a_server_asks_for_is_kept(model_server, slept, refusal, seconds):
    model_server.will(refusal, says("Hi"))
    assert ask(client_of(model_server)) == "Hi"
    assert slept == [pytest.approx(seconds, abs=5)]


@pytest.mark.parametrize(
    "refusal",
    [error(429, "Slow down"), Raw(200, {"error": {"code": 429, "message": "Limited upstream"}})],
)
def test_a_limit_that_names_no_wait_is_outlasted_and_uses_no_cap(model_server, slept, refusal):
    model_server.will(*[refusal] * 15, says("Hi"))
    admitted = []
    context = CallContext(admit=lambda: admitted.append(1))
    assert ask(client_of(model_server), context) == "Hi"
    assert sum(slept) > 60 and max(slept) <= 8
    assert (context.meter.usage.calls, len(admitted)) == (16, 1)


@pytest.mark.parametrize(
    ("refusal", "message"),
    [
        (Raw(429, {"error": {"message": EXCEEDED, "code": "insufficient_quota"}}), "no quota"),
        (gemini("GenerateRequestsPerDayPerProjectPerModel-FreeTier"), "no quota"),
        (gemini("GenerateRequestsPerMinute", "Quota exceeded, limit: 0, model: m"), "no quota"),
        (error(429, "Rate limit exceeded: free-models-per-day"), "no quota.*per-day"),
        (error(402, "Insufficient Balance"), "no quota.*Insufficient Balance"),
        (error(400, "Your credit balance is too low"), "no quota"),
        (error(429, "Request too large for m on tokens per min (TPM)"), "Request too large"),
        (error(429, "Wait", Retry_After="3600"), "limiting requests.*Retry-After: 3600"),
        (error(429, "Never", X_Should_Retry="false"), "Never"),
        (Raw(400, [{"error": {"message": "API key not valid."}}]), "refused the key"),
    ],
)
def test_what_waiting_cannot_mend_fails_at_once_with_its_cause(model_server, refusal, message):
    model_server.will(refusal)
    with pytest.raises(ModelError, match=message):
        ask(client_of(model_server))
    assert len(model_server.requests) == 1


def test_a_request_waits_on_only_while_others_get_through(model_server, monkeypatch):
    monkeypatch.setattr("birdplay.llm.openai_client.MAX_RATE_LIMIT_SECONDS", 1)
    client = client_of(model_server)
    soon, late = error(429, "Wait", Retry_After_Ms="1"), error(429, "Wait", Retry_After="2")
    model_server.will(soon, late, says("Hi"))
    with pytest.raises(ModelError, match="limiting requests"):
        ask(client)
    model_server.will(soon, lambda _: ask(client) and late, says("Hi"))
    assert ask(client) == "Hi"


def test_a_wait_is_shown_and_can_be_cancelled(model_server, caplog):
    model_server.will(error(429, "Wait", Retry_After="60"))
    job = Job(lambda cancel: ask(client_of(model_server), CallContext(cancel)))
    eventually(lambda: job.waiting and caplog.text)
    assert job.waiting.startswith("The model server is limiting requests. Waiting ")
    assert "Waiting 60 s before trying again." in caplog.text
    assert not Job(lambda cancel: None).waiting
    job.cancel()
    assert job.wait(20)
    with pytest.raises(CancelledError):
        job.result()


@pytest.mark.parametrize("headers", [{"Retry_After": "60"}, {}])
def test_a_run_with_several_workers_slows_down_and_finishes(
    workspace, model_server, slept, headers
):
    tickets, tasks = itertools.count(), [f"cafe_{number}" for number in range(1, 6)]
    limited = error(429, "Wait", **headers)
    model_server.will(lambda _: calls("give_up") if next(tickets) % 20 == 19 else limited)
    run = workspace.run("demo", agent="model:m", tasks=tasks, workers=4)
    assert [each.ending for each in run.results] == ["gave_up"] * 5
    assert len(slept) == 95


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (HANG, r"did not answer within 0\.2 s\. Check the address"),
        (error(429, "Wait", Retry_After="60"), "limiting requests"),
        (error(503, "Loading model", Retry_After="60"), "Loading model"),
    ],
)
def test_a_connection_test_does_not_wait(model_server, tmp_path, monkeypatch, answer, message):
    monkeypatch.setattr("birdplay.llm.probe._SECONDS", 0.2 if answer is HANG else 20)
    monkeypatch.setenv("OPENAI_MODEL", "m")
    model_server.will(answer)
    job = Job(lambda cancel: probe_role(Models(tmp_path, 300), Role.AGENT, cancel))
    with pytest.raises(ModelError, match=message):
        job.result()
    assert len(model_server.requests) <= 1
