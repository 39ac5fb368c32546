"""The ways to a task's trials on the Debug page."""

from collections.abc import Callable, Sequence
from urllib.parse import urlencode

from markupsafe import Markup

from birdplay.runs.attempt import Attempt
from birdplay.runs.run import Run
from components.shell.page import DEBUG
from components.text import html, joined, tag
from components.widgets.clicks import link

FLAKY = "flaky"


def side_by_side(left: Attempt, right: Attempt) -> str:
    return urlencode({"case": left.case, "beside": right.case})


def flaky_tasks(run: Run) -> str:
    return urlencode({"run": run.id, "show": FLAKY})


def trial_strip(trials: Sequence[Attempt], shown: Attempt, to: Callable[[Attempt], str]) -> Markup:
    """A mark for each trial, which leads to the query string that `to` gives."""

    def mark(each: Attempt) -> Markup:
        sign, tone = ("✓", "pass") if each.solved else ("✗", "fail") if each.finished else ("…", "")
        label = f"{each.trial + 1} {sign}"
        if each.case == shown.case:
            return html('<span aria-current="true">{}</span>', tag(label, tone))
        return link(label, DEBUG, to(each), f"bp-tag {tone}")

    return html(
        '<nav class="bp-trials" aria-label="Trials">Trial{}</nav>', joined(map(mark, trials))
    )
