"""Judge again what one attempt submitted, and pay it by the rules of its mode."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from birdplay.grading.grader import Grader
from birdplay.grading.obstacles import obstacles_of
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.grading.verdict import Examined
from birdplay.runs.attempt import SKIPPED, Attempt
from birdplay.runs.attempts import Record, summed_up
from birdplay.runs.claims import tries_of
from birdplay.runs.failures import INTERRUPTIONS, RunFailure
from birdplay.runs.measures import scores_of
from birdplay.runs.predictions import graded
from birdplay.runs.regrading.records import AcceptedGold, with_each_gold
from birdplay.runs.run import Run
from birdplay.runs.transcript import Transcript, Turn
from birdplay.session import rules
from birdplay.session.actions import Mode
from birdplay.tasks.dataset import Dataset
from birdplay.tasks.task import Task

_PASSED_BEFORE = "An earlier try passes now."
_NOT_EARNED = "Phase 1 fails now, so the follow-up would not have been asked."
_NO_FOLLOW_UP = "The task has no follow-up."
_NOT_PLAYED = "It could not be played then, so there is no answer to judge."
_NO_TRIES = "It had no try left."
_KEPT = ("questions", "spent", "usage", "temperatures", "flags", "reported_reward")


@dataclass(frozen=True)
class Judge:
    """Of one task of the `run`. The transcript that it gives has the gold that decided."""

    run: Run
    dataset: Dataset
    task: Task
    golds: Sequence[AcceptedGold]
    grader: Grader
    cancel: threading.Event

    def again(self, record: Record) -> Record:
        # An earlier regrade may have set tries aside, which this one could count.
        turns = tuple(e.model_copy(update={"uncounted": ""}) for e in record.transcript.turns)
        record = Record(record.attempt, record.transcript.model_copy(update={"turns": turns}))
        return self._prediction(record) if self.run.kind == "graded" else self._session(record)

    @property
    def first_task(self) -> Task:
        """With the first gold of each phase."""
        first = with_each_gold(self.task, self.golds, 1)[0]
        return with_each_gold(first, self.golds, 2)[0]

    def _prediction(self, record: Record) -> Record:
        (attempt, transcript), phase = record, self.run.phase
        texts = turn.sql if (turn := transcript.decisive(phase)) else transcript.ungraded_sql
        found = [
            graded(attempt.case, self.grader, self.dataset, task, texts, phase, self.cancel)
            for task in with_each_gold(self.first_task, self.golds, phase)
        ]
        return max(found, key=lambda each: each.attempt.verdict.merit)  # type: ignore[union-attr]

    def _session(self, record: Record) -> Record:
        (was, transcript), mode, first = record, self.run.mode, self.run.phase
        database = self.dataset.described(self.task.selected_database)
        own = {"task": self.first_task, "dumps_digest": database.dumps_digest}
        transcript = transcript.model_copy(update=own)
        phases = 1 if mode is Mode.SINGLE else self.task.phase_count
        if self.run.kind == "imported":  # Its harness may have asked no follow-up.
            phases = min(phases, was.traits.phases)
        given: dict[str, Any] = {name: getattr(was, name) for name in _KEPT}
        reward, passed, obstacle = 0.0, 0, None
        for phase in (1, 2):
            if not first <= phase < min(first + phases, self.task.phase_count + 1):
                transcript = _set_aside(transcript, transcript.submissions(phase), _NO_FOLLOW_UP)
            elif phase > first + passed:
                transcript = _set_aside(transcript, transcript.submissions(phase), _NOT_EARNED)
            elif obstacles := obstacles_of(self.dataset, self.first_task, phase):
                obstacle = obstacles[0].explanation
                transcript = _set_aside(transcript, transcript.submissions(phase), obstacle)
            else:
                transcript, examined = self._phase(transcript, phase)
                if phase == first and examined and transcript.task:
                    given["scores"] = scores_of(examined, transcript.task.phase(phase))
                if (turn := transcript.decisive(phase)) and turn.passed:
                    failures = len(transcript.submissions(phase)) - 1
                    reward, passed = reward + rules.pay(mode, phase, failures), passed + 1
        given |= _ending(was, transcript, passed, phases, obstacle)
        given |= {"case": was.case, "task": was.task, "database": was.database}
        given |= {"reward": round(reward, 2), "phases_passed": passed}
        return summed_up(transcript, database.dialect, phases, first, **given)

    def _phase(self, transcript: Transcript, phase: int) -> tuple[Transcript, Examined | None]:
        """Each try in turn, until one passes. Gives the last that was judged."""
        tries, examined = transcript.submissions(phase), None
        for number, turn in enumerate(tries):
            if number >= tries_of(self.run.mode):
                return _set_aside(transcript, tries[number:], _NO_TRIES), examined
            # An imported file may hold a verdict without its SQL.
            if any(turn.sql):
                assert transcript.task
                tasks = with_each_gold(transcript.task, self.golds, phase)
                database = self.dataset.database(self.task.selected_database)
                setups = [transcript.setup(database, task, phase) for task in tasks]
                place, examined = best_of(self.grader, setups, turn.sql, self.cancel)
                verdict = {"verdict": examined.verdict, "passed": examined.verdict.passed}
                transcript = _changed(transcript, [turn], verdict)
                transcript = transcript.model_copy(update={"task": tasks[place]})
            if transcript.submissions(phase)[number].passed:
                return _set_aside(transcript, tries[number + 1 :], _PASSED_BEFORE), examined
        return transcript, examined


def best_of(
    grader: Grader,
    setups: Sequence[PhaseSetup],
    texts: Sequence[str],
    cancel: threading.Event | None,
) -> tuple[int, Examined]:
    """The place of the gold by which the answer fares best, and how it fares."""
    found = enumerate(grader.examine(setup, texts, cancel) for setup in setups)
    return max(found, key=lambda each: each[1].verdict.merit)


def _ending(
    was: Attempt, transcript: Transcript, passed: int, phases: int, obstacle: str | None
) -> dict[str, Any]:
    if passed >= phases:
        return {"ending": rules.Ending.SOLVED.value}
    if obstacle:
        ending = rules.Ending.STOPPED.value if passed else SKIPPED
        return {"ending": ending, "failure": RunFailure.NOT_PLAYED, "problem": obstacle}
    if not transcript.turns and not was.gradable:
        return {"ending": SKIPPED, "failure": was.failure, "problem": _NOT_PLAYED}
    tried = transcript.submissions(2) if passed else any(e.is_submission for e in transcript.turns)
    as_before = passed == was.phases_passed and was.failed
    if as_before and (was.failure in INTERRUPTIONS or not tried):
        return {"ending": was.ending, "failure": was.failure, "problem": was.problem}
    if passed and not transcript.follow_up and not transcript.submissions(2):
        return {"ending": "failed", "failure": RunFailure.FOLLOW_UP_NOT_REACHED}
    return {"ending": was.ending if as_before else "failed"}


def _set_aside(transcript: Transcript, tries: Sequence[Turn], why: str) -> Transcript:
    return _changed(transcript, tries, {"uncounted": why})


def _changed(transcript: Transcript, turns: Sequence[Turn], fields: dict[str, Any]) -> Transcript:
    """By identity, since the same SQL may be submitted twice."""
    chosen = set(map(id, turns))
    found = (e.model_copy(update=fields) if id(e) in chosen else e for e in transcript.turns)
    return transcript.model_copy(update={"turns": tuple(found)})
