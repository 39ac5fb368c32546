"""The orders in which Streamlit calls a script and cleans up, as when a rerun comes while it loads."""

import pytest

from tests.support import ROOT

_MAIN = """function main({ data }) {
  log.push(`${data} starts`);
  return () => log.push(`${data} stops`);
}
"""
_PLAY = """async ([source, steps]) => {
  const module = await import(URL.createObjectURL(new Blob([source], { type: "text/javascript" })));
  const parentElement = document.body.appendChild(document.createElement("div"));
  const cleanUps = {};
  window.log = [];
  for (const step of [...steps, "wait"]) {
    if (step === "wait") await new Promise((done) => setTimeout(done, 20));
    else if (step === "remove") parentElement.remove();
    else if (step.startsWith("-")) cleanUps[step.slice(1)]();
    else cleanUps[step] = module.default({ data: step, parentElement });
  }
  return log;
}"""


@pytest.mark.parametrize(
    ("steps", "log"),
    [
        ("old -old new", "new starts"),
        ("new old -old", "new starts"),
        ("new wait old -old", "new starts"),
        ("old wait new", "old starts, new starts, old stops"),
        ("old wait remove -old", "old starts, old stops"),
        ("old wait new remove -new", "old starts, old stops"),
    ],
)
def test_only_the_newest_call_is_left_at_work(player, steps, log):
    source = _MAIN + (ROOT / "components" / "assets" / "component.js").read_text("utf-8")
    assert ", ".join(player.page.evaluate(_PLAY, [source, steps.split()])) == log
