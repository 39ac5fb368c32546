"""Explain one answer, whatever its verdict."""

import threading
from collections.abc import Sequence

from birdplay.debugging.diagnosis import explained
from birdplay.debugging.explanation import Conclusion, ExplainedEdit, Explanation, GoldFault
from birdplay.debugging.lucky.search import find_witness
from birdplay.debugging.repair.edit import joined
from birdplay.debugging.repair.search import find_repair
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.grading.verdict import Verdict
from birdplay.runs.check import check_phase
from birdplay.session.referee import Referee


def explain(
    referee: Referee,
    phase: int,
    setup: PhaseSetup,
    texts: Sequence[str],
    cancel: threading.Event | None = None,
    recorded: Verdict | None = None,
) -> Explanation:
    """The caller has checked that the phase can be graded."""
    runtime, cancel = referee.runtime, cancel or threading.Event()
    verdict = runtime.grader.grade(setup, texts, cancel)
    faults = check_phase(runtime, referee.dataset, referee.task, phase, cancel)
    repair = None if verdict.passed else find_repair(runtime, setup, texts, cancel)
    witness = find_witness(runtime, setup, texts, cancel) if verdict.passed else None
    passing = Conclusion.LUCKY if witness else Conclusion.PASSES
    failing = Conclusion.REPAIRED if repair else Conclusion.NO_REPAIR
    return Explanation(
        phase=phase,
        sql=joined(texts),
        conclusion=passing if verdict.passed else failing,
        passed=verdict.passed,
        official=verdict.official,
        strict=verdict.strict,
        gold_faults=tuple(GoldFault(kind=kind, detail=detail) for kind, detail in faults),
        warning=f"The gold is at fault. {faults[0][1]}" if faults else "",
        lead="" if repair else explained(verdict),
        edits=tuple(
            ExplainedEdit(**dict(e), sentence=f"It has `{e.old}`; the gold has `{e.new}`.")
            for e in (repair.edits if repair else ())
        ),
        repaired_sql=repair.sql if repair else None,
        witness=witness,
    )
