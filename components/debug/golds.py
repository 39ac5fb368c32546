"""Which golds judged an attempt of a regraded run."""

from urllib.parse import urlencode

from markupsafe import Markup

from birdplay.debugging.case import Case
from birdplay.reporting import regrades
from birdplay.runs.regrading.records import AcceptedGold
from birdplay.runs.transcript import Transcript
from birdplay.session.actions import Mode
from birdplay.tasks.readings import one_text
from components.shell.page import DASHBOARD
from components.text import html, joined, quiet, show, tag
from components.widgets.clicks import link


def regrade_note(case: Case) -> None:
    """Nothing unless it is of a regrade."""
    attempt, transcript, run = case.attempt, case.transcript, case.run
    if not (run and (was := attempt.before)):
        return
    now = regrades.outcome(attempt.reward, attempt.failure_label)
    said = f"Regraded from “{regrades.outcome(was.reward, was.failure)}” to “{now}”."
    said += f" Judged by the gold of {run.dataset}." * (not transcript.golds)
    said += " The conversation was not replayed." * (case.mode is not Mode.SINGLE)
    back = link("All the flips", DASHBOARD, urlencode({"view": "One run", "run": run.id}))
    golds = joined(_gold(each, transcript) for each in transcript.golds)
    show(html('<div class="bp-quiet" id="regraded">{} {}{}</div>', said, back, golds))


def _gold(gold: AcceptedGold, transcript: Transcript) -> Markup:
    judged = gold == transcript.judging_gold(gold.phase)
    return html(
        '<details class="bp-more"><summary class="bp-one-line">{} {}{}{}</summary>'
        '{}<div class="bp-code">{}</div></details>',
        tag("Judged by" if judged else "Also accepted", "first"),
        gold.source,
        ", of the follow-up" * (gold.phase == 2),
        f": {gold.reason}" * bool(gold.reason),
        quiet(gold.reason) if len(gold.reason) > 80 else "",
        one_text(gold.sql),
    )
