"""One phase of an annotator's task whose gold writes: what it changes, and its check queries."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from birdplay.annotation.management import edits
from birdplay.annotation.management.drafted import DraftCheck
from birdplay.annotation.proof import Consequence, readings_of
from birdplay.annotation.revision import ANYBODY, Hand
from birdplay.db.sandboxes import SetupError
from birdplay.debugging.changes import Effect, effect_of
from birdplay.errors import InputError
from birdplay.grading.obstacles import obstacles_of
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.grading.runtime import Runtime

if TYPE_CHECKING:
    from birdplay.annotation.management.proposal import GoldRun
    from birdplay.workspace.annotate.task_editor import TaskEditor


class Proof(NamedTuple):
    consequence: Consequence
    detail: str
    """The check that fails it, or else where the two databases differ."""


@dataclass(frozen=True)
class CheckEditor:
    _editor: "TaskEditor"
    _runtime: Runtime
    phase: int

    @property
    def state_key(self) -> str:
        """It changes with all that the gold's effects depend on."""
        editor = self._editor
        golds = editor.draft.golds(self.phase)
        return repr((editor.dataset.name, editor.dataset.digest, editor.key, golds))

    @property
    def proposal_key(self) -> str:
        return repr((self.state_key, self._request, self._setup.phase.conditions))

    def effect(self, cancel: threading.Event, sql: str | None = None) -> Effect:
        """What the gold changes, or other SQL in its place."""
        setup, grader = self._setup, self._runtime.grader
        try:
            with grader.sandboxes.open(setup.database, *setup.steps) as snapshot:
                texts = setup.phase.gold if sql is None else [sql]
                return effect_of(snapshot, texts, grader.limits(cancel))
        except SetupError as error:
            return Effect(str(error))

    def proposed(self, cancel: threading.Event | None = None) -> list[DraftCheck]:
        """With their expected results. None counts until it is accepted."""
        return self._fresh(self._run(cancel).proposed(self._request))

    def accept(self, proposed: Sequence[DraftCheck] | None = None, hand: Hand = ANYBODY) -> None:
        """In place of the checks that the phase has. By default, all that are `proposed`."""
        checks = self.proposed() if proposed is None else proposed
        summary = "Accepted the proposed checks"
        self._editor.edit(edits.put_checks, self.phase, checks, summary, hand=hand)

    def update(self, hand: Hand = ANYBODY) -> None:
        """Take each check's expected result from the gold as it is now."""
        checks = self._fresh(self._run(None).recorded(self._editor.draft.checks_of(self.phase)))
        summary = "Updated the expected results"
        self._editor.edit(edits.put_checks, self.phase, checks, summary, hand=hand)

    def prove(self, sql: str, cancel: threading.Event) -> Proof:
        """By the database that a reading leaves, and by whether the phase's checks notice."""
        editor, setup, grader = self._editor, self._setup, self._runtime.grader
        if error := setup.run(grader.sandboxes, [sql], grader.limits(cancel)).error:
            return Proof(Consequence.FAILS, error)
        judged = setup.phase.tests and not obstacles_of(editor.dataset, editor.task, self.phase)
        examined = grader.examine(setup, [sql], cancel) if judged else None
        if examined and not examined.verdict.passed:
            return Proof(Consequence.of(examined), examined.verdict.note)
        if not (places := self._run(cancel).differences(sql)):
            return Proof(Consequence.SAME, "")
        consequence = Consequence.UNNOTICED if judged else Consequence.CHANGES
        return Proof(consequence, f"They differ in {', '.join(places)}.")

    def unnoticed(self, cancel: threading.Event) -> list[str]:
        """The readings that leave another database, and pass the checks all the same."""
        readings = readings_of(self._editor.draft) if self._setup.phase.checks else {}
        return [
            f"{name} leaves another database, but the checks do not notice. {proof.detail}"
            for sql, name in readings.items()
            if (proof := self.prove(sql, cancel)).consequence is Consequence.UNNOTICED
        ]

    def _fresh(self, checks: list[DraftCheck]) -> list[DraftCheck]:
        return [each.on(self._editor.draft.golds(self.phase)) for each in checks]

    def _run(self, cancel: threading.Event | None) -> "GoldRun":
        from birdplay.annotation.management.proposal import GoldRun  # Few tasks need it.

        if not self._setup.phase.gold:
            raise InputError("It has no gold SQL yet.")
        grader = self._runtime.grader
        return GoldRun(grader.sandboxes, self._setup, grader.limits(cancel))

    @property
    def _request(self) -> str:
        draft = self._editor.draft
        return "\n".join([draft.clear, draft.vague, draft.next_request][: self.phase + 1])

    @property
    def _setup(self) -> PhaseSetup:
        editor = self._editor
        if self.phase not in range(1, editor.task.phase_count + 1):
            raise InputError("This task has no follow-up.")
        return PhaseSetup.of_gold(editor.require_database(), editor.task, self.phase)
