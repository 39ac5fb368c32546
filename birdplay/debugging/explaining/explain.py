"""Explain one answer, whatever its verdict."""

import contextlib
import hashlib
import logging
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from birdplay.db import lexer
from birdplay.db.result import Result
from birdplay.debugging.diagnosis import explained
from birdplay.debugging.disagreement import disagreement
from birdplay.debugging.explaining.classics.fan_out import fan_outs
from birdplay.debugging.explaining.classics.registry import classics_in
from birdplay.debugging.explaining.edits import explained_edits
from birdplay.debugging.explaining.effects import difference
from birdplay.debugging.explaining.gold_faults import gold_faults, warning
from birdplay.debugging.explaining.parting import parting
from birdplay.debugging.explaining.script import Prober, Script
from birdplay.debugging.explanation import Conclusion, Explanation, GoldFault
from birdplay.debugging.lucky.search import find_witness
from birdplay.debugging.repair.edit import Repair, joined
from birdplay.debugging.repair.search import find_repair
from birdplay.errors import BirdplayError, CancelledError
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.grading.strict import canonical_rows
from birdplay.grading.verdict import Cause, Examined, Outcome, Verdict
from birdplay.session.referee import Referee
from birdplay.settings import MAX_SQL_CHARACTERS

_UNREPAIRED = {
    Outcome.ERROR: Conclusion.ERROR,
    Outcome.TIMEOUT: Conclusion.TIMEOUT,
    Outcome.BROKEN_TASK: Conclusion.BROKEN_TASK,
    Outcome.NOT_DECIDABLE: Conclusion.NOT_GRADED,
}
_TOO_DIFFERENT = "The two are built too differently for a small repair."
_UNREAD = "birdplay cannot take this SQL apart, and so cannot say more."
_NONE_FOUND = "No small repair was found."
_SAY_ALL = (None, Cause.GRADER_REWRITE, Cause.COLUMN_ORDER, Cause.TEST_FAILED)
_COMPARED_PLACES = 6


def explain(
    referee: Referee,
    phase: int,
    setup: PhaseSetup,
    texts: Sequence[str],
    cancel: threading.Event | None = None,
    recorded: Verdict | None = None,
) -> Explanation:
    """The caller has checked that the phase can be graded.

    A `recorded` verdict on the same texts spares grading them again.
    """
    cancel = cancel or threading.Event()
    faults = gold_faults(referee, phase, cancel)
    if recorded and _still_holds(recorded, texts, faults):
        examined = Examined(recorded)
    else:
        examined = referee.runtime.grader.examine(setup, texts, cancel)
    verdict = examined.verdict
    try:
        found = _Explainer(referee, phase, setup, texts, cancel, examined).findings()
    except BirdplayError:
        raise
    except Exception:  # Any text can be submitted, and one must not end a whole run's explaining.
        logging.getLogger(__name__).debug("The SQL could not be analysed.", exc_info=True)
        failing = _UNREPAIRED.get(verdict.outcome, Conclusion.NO_REPAIR)
        conclusion = Conclusion.PASSES if verdict.passed else failing
        found = {"conclusion": conclusion, "lead": f"{explained(verdict)} {_UNREAD}"}
    if verdict.outcome is Outcome.BROKEN_TASK and not any(each.kind.is_fatal for each in faults):
        found["lead"] += f" {verdict.detail or ''}".rstrip()
    if cancel.is_set():  # What was cut short must not be taken for a finding.
        raise CancelledError
    return Explanation(
        phase=phase,
        sql=joined(texts),
        passed=verdict.passed,
        official=verdict.official,
        strict=verdict.strict,
        gold_faults=faults,
        warning=warning(faults, found.get("edits", ())),
        **found,
    )


def _still_holds(recorded: Verdict, texts: Sequence[str], faults: Sequence[GoldFault]) -> bool:
    if recorded.outcome is Outcome.WRONG:
        return not (faults or any(map(lexer.VOLATILE.search, texts)))
    is_plain = recorded.outcome is Outcome.TIMEOUT or (recorded.passed and recorded.strict)
    return is_plain and not any(each.kind.is_fatal for each in faults)


@dataclass(frozen=True)
class _Explainer:
    referee: Referee
    phase: int
    setup: PhaseSetup
    texts: Sequence[str]
    cancel: threading.Event
    examined: Examined

    def findings(self) -> dict[str, Any]:
        """The fields of an `Explanation` that depend on the outcome."""
        runtime, verdict = self.referee.runtime, self.examined.verdict
        if verdict.outcome is Outcome.BROKEN_TASK:
            lead = "The task is broken, so this verdict says nothing of the answer."
            return {"conclusion": Conclusion.BROKEN_TASK, "lead": lead}
        if not verdict.decided or sum(map(len, self.texts)) > MAX_SQL_CHARACTERS:
            conclusion = _UNREPAIRED.get(verdict.outcome, Conclusion.PASSES)
            return {"conclusion": conclusion, "lead": explained(verdict)}
        if verdict.passed:
            return self._of_pass()
        if not joined(self.texts).strip():
            return {"conclusion": Conclusion.NO_ANSWER, "lead": "The answer is blank."}
        repair = find_repair(runtime, self.setup, self.texts, self.cancel)
        with self._scripts() as (answer, gold):
            found = self._repaired(answer, repair) if repair else self._unrepaired(answer, gold)
            is_query = verdict.outcome is Outcome.WRONG and not self.setup.phase.tests
            return found | {"ways": _ways(answer.result if is_query else None, repair)}

    def _of_pass(self) -> dict[str, Any]:
        verdict = self.examined.verdict
        witness = find_witness(self.referee.runtime, self.setup, self.texts, self.cancel)
        found: dict[str, Any] = {"conclusion": Conclusion.PASSES, "lead": explained(verdict)}
        if not verdict.strict and not self.setup.phase.tests:
            with self._scripts() as (answer, gold):
                found["classics"] = tuple(fan_outs(answer, gold))
                found |= {"conclusion": Conclusion.NOT_STRICT, "lead": self._symptom(answer, gold)}
        elif witness:
            found["lead"] = "It passes, but only by luck."
        return found | ({"conclusion": Conclusion.LUCKY, "witness": witness} if witness else {})

    def _repaired(self, answer: Script, repair: Repair) -> dict[str, Any]:
        verdict, right = self.examined.verdict, Script(repair.sql, answer.prober)
        edits = explained_edits(self.referee, self.phase, answer, right, repair)
        # Of a plainly wrong result, the edits say all.
        is_plain = verdict.outcome is Outcome.WRONG and not (verdict.official or verdict.failed_on)
        is_plain = is_plain and verdict.cause is not Cause.GRADER_REWRITE
        return {
            "conclusion": Conclusion.REPAIRED,
            "lead": "" if is_plain else self._symptom(),
            "edits": edits,
            "repaired_sql": repair.sql,
        }

    def _unrepaired(self, answer: Script, gold: Script) -> dict[str, Any]:
        verdict = self.examined.verdict
        found: dict[str, Any] = {
            "conclusion": _UNREPAIRED.get(verdict.outcome, Conclusion.NO_REPAIR),
            "lead": self._symptom(answer, gold),
        }
        if verdict.outcome is Outcome.TIMEOUT or verdict.cause is Cause.GRADER_REWRITE:
            return found
        if (
            verdict.outcome is Outcome.WRONG
            and not self.setup.phase.tests
            and _writes(answer, gold)
        ):
            return found
        found["classics"] = tuple({e.sentence: e for e in classics_in(answer, gold)}.values())
        where, stages = parting(answer, gold)
        if not where and verdict.outcome is not Outcome.WRONG:
            return found
        # Two queries that are alike up to their select lists are not built differently.
        differ = any(e.parts or e.answer.lower() != e.gold.lower() for e in stages[:-1])
        why = _TOO_DIFFERENT if differ and verdict.outcome is Outcome.WRONG else _NONE_FOUND
        why = why if answer.trees and gold.trees else _UNREAD
        return found | {"parting": f"{why} {where}".strip(), "stages": stages}

    def _symptom(self, *scripts: Script) -> str:
        """What the verdict shows, before any fault is named. With both `scripts`, in numbers."""
        verdict = self.examined.verdict
        compares = scripts and verdict.cause not in _SAY_ALL and not verdict.failed_on
        ours, theirs = (each.result for each in scripts) if compares else (None, None)
        how = ""
        if ours and theirs and not (ours.error or theirs.error):
            if ours.columns is None:
                return "It is not a query, so it returns no rows."
            how = difference(ours, theirs)
            how = how and f"Compared with the gold, it {how}."
        if verdict.official and not verdict.strict:
            return f"It passes officially. {disagreement(verdict)} {how}".strip()
        if verdict.cause is Cause.GRADER_REWRITE and (cuts := self.setup.rule.official.cuts):
            return f"{explained(verdict)} The grader is at fault, since it cuts {cuts} from them."
        return how or explained(verdict)

    @contextlib.contextmanager
    def _scripts(self) -> Iterator[tuple[Script, Script]]:
        """On the file of a test suite on which the answer fails, if that is where it does."""
        runtime, setup, examined = self.referee.runtime, self.setup, self.examined
        files = (e for e in setup.database.test_suite if e.name == examined.verdict.failed_on)
        with runtime.sandboxes.open(
            setup.database, *setup.steps, file=next(files, None)
        ) as snapshot:
            prober = Prober(snapshot, runtime.grader.limits(self.cancel))
            answer, gold = (Script(joined(e), prober) for e in (self.texts, setup.phase.gold))
            if examined.verdict.outcome is Outcome.TIMEOUT:
                prober.know(answer.text, Result(error=examined.verdict.error, timed_out=True))
            elif examined.answer and examined.gold and not examined.verdict.failed_on:
                prober.know(answer.text, examined.answer)
                prober.know(gold.text, examined.gold)
            yield answer, gold


def _writes(answer: Script, gold: Script) -> bool:
    """Whether it is no query, where the gold is one."""
    return answer.result.columns is None and gold.result.columns is not None


def _ways(answer: Result | None, repair: Repair | None) -> tuple[str, ...]:
    """Any number of mistakes give no rows, so an empty result is no way of failing."""
    ways: list[object] = []
    if answer and answer.rows:
        ways.append(sorted(set(map(repr, canonical_rows(answer, _COMPARED_PLACES)))))
    if repair:
        ways.append(
            sorted({repr((each.kind, each.clause, each.gold_span)) for each in repair.edits})
        )
    return tuple(hashlib.sha256(repr(each).encode()).hexdigest()[:16] for each in ways)
