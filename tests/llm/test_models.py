import stat

import pytest

from birdplay import InputError
from birdplay.llm.client import CallContext
from birdplay.llm.endpoint import Role
from birdplay.llm.models import Models
from tests.model_server import KEY, ModelServer, says

OWN = "http://127.0.0.1:1/v1"


@pytest.fixture
def models(tmp_path):
    return Models(tmp_path, 20)


def key_of(models, role=Role.AGENT):
    return models.endpoint(role).key.get_secret_value()


def test_the_environment_fills_the_blanks(models, model_server, monkeypatch):
    monkeypatch.setenv("OPENAI_MODEL", "big")
    monkeypatch.setenv("OPENAI_EMBEDDING_MODEL", "vectors")
    models.choose(Role.USER, model=" small ")
    assert [models.endpoint(role).model for role in Role] == ["big", "small", "vectors"]
    assert {models.endpoint(role).address for role in Role} == {model_server.address}
    assert key_of(models, Role.USER) == KEY


def test_a_key_goes_only_to_the_address_that_it_was_given_for(models, model_server):
    models.choose(Role.AGENT, model="m", address=OWN, key="typed-secret", remember=True)
    models.choose(Role.USER, address=f"{OWN}/chat/completions/")
    assert key_of(models, Role.USER) == "typed-secret"
    with ModelServer() as other:
        other.will(says("Hi"))
        models.choose(Role.AGENT, model="m", address=other.address, remember=True)
        models.client(Role.AGENT).chat([], lambda reply: reply, CallContext())
    assert other.keys == ["Bearer none"]
    assert not models.has_own_key(Role.AGENT)


@pytest.mark.parametrize("remember", [True, False])
@pytest.mark.parametrize(
    ("address", "kept"),
    [
        ("https://models.invalid/v1", True),
        ("https://Models.invalid:443/api/v1", True),
        ("http://models.invalid/v1", False),
        ("https://models.invalid:8443/v1", False),
        ("https://models.invalid.other.invalid/v1", False),
    ],
)
def test_a_key_outlives_a_change_of_path_alone(models, address, kept, remember):
    models.choose(Role.AGENT, address="https://models.invalid", key="typed", remember=remember)
    models.choose(Role.AGENT, address=address, remember=remember)
    assert (key_of(models), models.has_own_key(Role.AGENT)) == ("typed" * kept, kept)


def test_the_environments_key_holds_for_any_path_of_its_server(models, model_server):
    models.choose(Role.AGENT, address=model_server.address.removesuffix("/v1"))
    assert key_of(models) == KEY


def test_a_key_is_written_only_while_it_is_to_be_remembered(models, tmp_path):
    def holders():
        return [path for path in tmp_path.rglob("*") if "typed-secret" in path.read_text()]

    models.choose(Role.AGENT, address=OWN, key=" typed-secret\n")
    assert (key_of(models), key_of(Models(tmp_path, 20)), holders()) == ("typed-secret", "", [])
    models.choose(Role.AGENT, address=OWN, remember=True)
    assert key_of(Models(tmp_path, 20)) == "typed-secret"
    assert [(p.name, stat.S_IMODE(p.stat().st_mode)) for p in holders()] == [("keys.json", 0o600)]
    models.forget_key(Role.AGENT)
    assert (key_of(models), holders()) == ("", [])


def test_prices_hold_only_for_the_model_that_they_were_given_for(models):
    models.choose(Role.AGENT, model="m", input_price=3)
    assert [models.endpoint(Role.AGENT, name).cost(10**6, 5) for name in ("m", "x")] == [3, None]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"address": "localhost:11434"}, "Address: it must be a URL such as"),
        ({"address": "http://secret:port"}, "must be a URL"),
        ({"address": "http://me:secret@localhost/v1"}, "no password"),
        ({"address": "http://localhost/v1?key=secret"}, "no password"),
        ({"key": "secret\nsecret"}, "line break"),
        ({"key": "secret…"}, "not ASCII"),
        ({"input_price": -1}, "greater than or equal to 0"),
    ],
)
def test_a_bad_setting_is_refused_without_being_quoted(models, fields, message):
    with pytest.raises(InputError, match=message) as raised:
        models.choose(Role.AGENT, model="m", **fields)
    assert "secret" not in str(raised.value)
    assert models.choice(Role.AGENT).model == ""


def test_what_is_missing_is_said_before_any_request(models, monkeypatch):
    with pytest.raises(InputError, match="No model is named for the user"):
        models.client(Role.USER)
    with pytest.raises(InputError, match="OPENAI_API_KEY"):
        models.client(Role.USER, "m")
    monkeypatch.setenv("OPENAI_BASE_URL", "nowhere")
    with pytest.raises(InputError, match="OPENAI_BASE_URL: it must be a URL"):
        models.client(Role.USER, "m")


def test_an_edited_file_is_read_however_it_was_saved(models, tmp_path):
    path = tmp_path / "models.json"
    path.write_text('\r\n{"Agent": {"Model": "é"}}\r\n', encoding="utf-16")
    assert models.choice(Role.AGENT).model == "é"
    path.write_text('{\n"agent": oops}')
    with pytest.raises(InputError, match=r"models\.json, line 2"):
        models.choose(Role.USER, model="m")
    assert "oops" in path.read_text()
