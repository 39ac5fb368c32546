"""A lone player's click-to-verdict, and a second start, against a bare Streamlit app's."""

import statistics
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from benchmarks.serving import SCREEN, chromium, opening, seated, served, served_bare
from birdplay import Workspace

_BARE = """import streamlit as st
st.session_state.clicks = st.session_state.get("clicks", 0) + st.button("Click")
st.write(f"Clicks: {st.session_state.clicks}.")
"""
_CLICK = """async (n) => {
  await new Promise((done) => setTimeout(done, 600));
  const button = document.querySelector(".stButton button");
  return timed(() => button.click(), () => document.body.textContent.includes(`Clicks: ${n}.`));
}"""
_WRONG_ANSWERS = {
    "a query": ("cafe_1", "SELECT item_id, sum(quantity) + {n} % 9 FROM order_lines GROUP BY 1"),
    "a Management task": ("cafe_4", "UPDATE menu_items SET price = price + {n} % 9"),
}
_CLICKS = 15
_STARTS = 5


def bare_rerun(browser: Browser, script: Path) -> float:
    with served_bare(script) as (url, _), browser.new_context(viewport=SCREEN) as context:
        context.add_init_script(path=Path(__file__).with_name("player.js"))
        (page := context.new_page()).goto(url)
        page.get_by_text("Clicks: 0.").wait_for()
        return statistics.median(float(page.evaluate(_CLICK, n + 1)) for n in range(_CLICKS))


def verdicts(browser: Browser, home: Path) -> dict[str, float]:
    found = {}
    with Workspace(home) as workspace, served(home) as (url, _):
        for name, (task, sql) in _WRONG_ANSWERS.items():
            session = workspace.start_session("demo", task, patience=100)
            page = seated(browser, f"{url}/Play?session={session.id}")
            times = page.evaluate("([sql, n]) => play(sql, n, 3000, 1000)", [sql, _CLICKS])
            found[name] = float(statistics.median(times))
            page.close()
    return found


def starts(browser: Browser, home: Path, script: Path) -> tuple[float, float]:
    """From the command to the drawn page. PostgreSQL is stopped in between."""
    times: tuple[list[float], list[float]] = ([], [])
    for _ in range(_STARTS):
        apps = (served_bare(script), ".stButton button"), (served(home), ".bp-cards")
        for own, (app, selector) in zip(times, apps, strict=True):
            began = time.perf_counter()
            with app as (url, _):
                own.append(time.perf_counter() - began + opening(browser, url, selector))
    return statistics.median(times[0]), statistics.median(times[1])


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        home, script = Path(folder) / "home", Path(folder) / "bare.py"
        script.write_text(_BARE)
        browser = chromium(playwright)
        bare = bare_rerun(browser, script)
        for name, ms in verdicts(browser, home).items():
            print(
                f"Verdict, {name}: {ms:.0f} ms against {bare:.0f} ms: {ms / bare:.2f} (at most 3)"
            )
        bare, ours = starts(browser, home, script)
        print(f"A second start: {ours:.2f} s against {bare:.2f} s: {ours / bare:.2f} (at most 2)")


if __name__ == "__main__":
    main()
