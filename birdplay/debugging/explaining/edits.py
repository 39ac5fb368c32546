"""Give each edit of a repair its sentence, its measured effect and its ties."""

from collections.abc import Sequence

from birdplay.debugging.explaining.classics.integer_division import in_words, truncations
from birdplay.debugging.explaining.effects import effect
from birdplay.debugging.explaining.script import Script
from birdplay.debugging.explaining.ties import ties_of
from birdplay.debugging.explaining.wording import reminder, said
from birdplay.debugging.explanation import Classic, ExplainedEdit
from birdplay.debugging.repair.edit import Edit, EditKind, Repair, joined, spliced
from birdplay.session.referee import Referee

_CURES = {
    EditKind.JOIN: (
        EditKind.JOIN,
        EditKind.TABLE,
        EditKind.DISTINCT,
        EditKind.AGGREGATE,
        EditKind.GROUPING,
    )
}
"""The edits that can undo a classic mistake of this kind from another place in the SQL."""


def explained_edits(
    referee: Referee,
    phase: int,
    answer: Script,
    right: Script,
    repair: Repair,
    classics: Sequence[Classic],
) -> tuple[ExplainedEdit, ...]:
    """An edit's effect is that of its mistake alone, with all the others mended."""
    found = []
    gold, told = joined(referee.task.phase(phase).gold), set()
    for edit in repair.edits:
        others = [splice for each in repair.edits if each is not edit for splice in each.splices]
        wrong = Script(spliced(answer.text, others), answer.prober) if others else answer
        own = [each for each in classics if _cure(each, repair) is edit]
        causes = [each.sentence for each in own] or [
            _gold_truncates(edit, wrong, right) or reminder(edit, answer.dialect)
        ]
        measured, words = effect(edit, wrong, right), said(edit, gold)
        if measured and any(measured.replace("`", "") in each for each in causes):
            measured = ""
        sentences = [
            "It does the same in another place." if words in told else words,
            f"{'On its own, that' if others else 'That'} {measured}." * bool(measured),
            *(each for each in dict.fromkeys(causes) if each not in told),
        ]
        ties = ties_of(edit, answer.text, referee.task, phase, referee.database)
        explained = ExplainedEdit(
            **dict(edit),
            sentence=" ".join(filter(None, sentences)),
            classic=own[0] if own else None,
            ties=ties,
        )
        found.append(explained)
        told |= {words, *causes}
    return tuple(found)


def _cure(classic: Classic, repair: Repair) -> Edit | None:
    start, end = classic.span
    for edit in repair.edits:
        if any(first <= end and start <= last for first, last in (s.span for s in edit.splices)):
            return edit
    kinds = _CURES.get(classic.kind, (classic.kind,))
    return next((edit for edit in repair.edits if edit.kind in kinds), None)


def _gold_truncates(edit: Edit, wrong: Script, right: Script) -> str:
    """A repair must not pass integer division off as the right way."""
    if edit.kind is EditKind.ARITHMETIC and (theirs := list(truncations(right))):
        ours = {example for _, example in truncations(wrong)}
        for _, example in theirs if not ours else ():
            return f"It is the gold that does {in_words(example)}."
    return ""
