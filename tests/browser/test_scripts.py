"""Streamlit may call a script twice before any clean-up, as when a rerun comes while it loads."""

import pytest

from tests.support import ROOT

_AT_WORK = """async ([source, data]) => {
  const [timers, signals, { setInterval: set, clearInterval: clear }] = [new Set(), [], window];
  window.setInterval = (...given) => [...timers.add(set(...given))].at(-1);
  window.clearInterval = (timer) => (timers.delete(timer), clear(timer));
  EventTarget.prototype.addEventListener = (name, handle, options) => signals.push(options.signal);
  const count = () => timers.size + signals.filter((each) => !each.aborted).length;
  const module = await import(URL.createObjectURL(new Blob([source], { type: "text/javascript" })));
  const call = () => module.default({ data, parentElement: document.body, setStateValue() {} });
  const steps = [];
  const first = call();
  steps.push(count());
  const second = call();
  steps.push(count());
  first();
  steps.push(count());
  second();
  return [...steps, count()];
}"""
_DATA = {
    "autosave_form": {"at": {}, "received": [], "keys": {}},
    "clicks": None,
    "drafts": "key",
    "sorting": None,
    "toolbar": {"key": "key", "buttons": []},
}


@pytest.mark.parametrize("script", _DATA)
def test_a_second_call_takes_over_and_outlasts_the_clean_up_of_the_first(player, script):
    player.page.set_content('<div class="toolbar"><span></span></div>')
    source = (ROOT / "components" / "assets" / f"{script}.js").read_text("utf-8")
    once, *later = player.page.evaluate(_AT_WORK, [source, _DATA[script]])
    assert once > 0 and later == [once, once, 0]
