from tests.browser.expectations import expect
from tests.model_server import KEY, ModelServer, calls, error

LOST = "The key was for the old server"


def test_a_key_follows_its_server_and_no_other(host, model, workspace):
    (workspace.home / "models.json").unlink()
    host.page.goto(f"{host.app.url}/Set-up?tab=Models")

    def connect(**fields):
        for label, text in fields.items():
            host.page.get_by_role("textbox", name=label, exact=True).first.fill(text)
        host.button("Save and test").click()

    model.will(error(404, "Not found"))
    connect(Model="big", Address=model.address.removesuffix("/v1"), Key=KEY)
    host.sees("Most addresses end in /v1.")
    model.will(calls("ready"))
    connect(Address=model.address)
    host.sees("Connected to big")
    expect(host.page.get_by_text(LOST)).to_have_count(0)
    with ModelServer() as other:
        other.will(error(401, "No key"))
        connect(Address=other.address)
        host.sees("refused the key")
        host.sees(LOST)
    assert (model.keys, other.keys) == ([f"Bearer {KEY}"] * 2, ["Bearer none"])
