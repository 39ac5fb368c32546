"""Why a case failed: a fault of the gold first, then the explanation, then the symptom."""

from collections.abc import Sequence

from markupsafe import Markup

from birdplay.debugging.case import Case
from birdplay.debugging.diagnosis import Diagnosis
from birdplay.debugging.misreading import Misreading
from birdplay.errors import BirdplayError
from birdplay.grading.findings import Evidence
from components.debug.tab_state import TabState
from components.text import html, joined, quiet, tag
from components.widgets.explanations import findings, warning, with_code

Found = Diagnosis | BirdplayError | None
Faults = list[Evidence] | BirdplayError | None


def headline(
    case: Case,
    phase: int,
    found: Found,
    faults: Faults,
    misreadings: Sequence[Misreading],
    tab: TabState,
    problem: str,
) -> Markup:
    """What is None is still being worked out."""
    passed, sentence, edited = case.passed(phase), case.sentence(phase), tab.edited is not None
    readings = {each.ambiguity.term: each.sentence for each in misreadings}
    tied = {t.name for e in tab.explanation.edits for t in e.ties} if tab.explanation else set()
    more = [*(said for term, said in readings.items() if term not in tied), *case.attempt.flags]
    if isinstance(found, Diagnosis):
        if edited or (case.was_judged(phase) and found.verdict.passed == passed):
            passed, sentence = found.verdict.passed, found.sentence
        else:
            more.insert(0, f"Graded again just now: {found.sentence}")
    tone, mark = ("pass", "✓ ") if passed else ("fail", "✗ ")
    if edited and not isinstance(found, Diagnosis):
        tone, mark, sentence = "", "", str(found or "Grading…")
    details = [detail for _, detail in faults] if isinstance(faults, list) else [str(faults or "")]
    first, said, is_symptom = Markup(), Markup(), False
    if explanation := tab.explanation:
        first, warned = warning(explanation), {each.detail for each in explanation.gold_faults}
        details = [each for each in details if each not in warned]
        said = findings(explanation, tab.controls(), readings)
        if tab.edited == tab.explained and explanation.passed == passed:
            # Its lead says why a pass is lucky or not strict. Of a failure, the verdict says more.
            sentence = explanation.lead if explanation.official and explanation.lead else sentence
            is_symptom = bool(explanation.edits or explanation.classics) and not passed
            tone = "lucky" if explanation.lucky else tone
    is_warned = bool(explanation and explanation.gold_faults)
    why = (Markup() if is_warned else _soundness(faults)) + html(
        '<div class="bp-text {}" id="why">{}{}{}</div>',
        "symptom" * is_symptom,
        mark,
        "Your edit: " if edited else "The follow-up: " * (phase == 2),
        with_code(sentence) if explanation and sentence == explanation.lead else sentence,
    )
    return html(
        '<div class="bp-note bp-verdict {}" role="status">{}{}{}{}</div>',
        tone,
        first,
        said + why if explanation and (explanation.edits or is_symptom) else why + said,
        joined(html('<div class="bp-text">{}</div>', each) for each in more),
        joined(quiet(each) for each in dict.fromkeys([*details, problem]) if each not in sentence),
    )


def _soundness(faults: Faults) -> Markup:
    if not isinstance(faults, list):
        return tag("Checking the task…" if faults is None else "The task was not checked")
    if any(kind.is_fatal for kind, _ in faults):
        return tag("The task is broken", "broken")
    if faults:
        return tag(f"The task is flawed: {faults[0][0].label}")
    return tag("No fault found in the task")
