"""Give each edit of a repair its sentence, its measured effect and its ties."""

from birdplay.debugging.explaining.classics.integer_division import in_words, truncations
from birdplay.debugging.explaining.classics.registry import classics_in, cure_of
from birdplay.debugging.explaining.effects import effect
from birdplay.debugging.explaining.script import Script
from birdplay.debugging.explaining.ties import ties_of
from birdplay.debugging.explaining.wording import reminder, said
from birdplay.debugging.explanation import ExplainedEdit
from birdplay.debugging.repair.edit import Edit, EditKind, Repair, joined, spliced
from birdplay.session.referee import Referee


def explained_edits(
    referee: Referee,
    phase: int,
    answer: Script,
    right: Script,
    repair: Repair,
) -> tuple[ExplainedEdit, ...]:
    """An edit's effect is that of its mistake alone, with all the others mended."""
    found, classics = [], classics_in(answer, right, repair.edits)
    gold, told = joined(referee.task.phase(phase).gold), set()
    for edit in repair.edits:
        others = [splice for each in repair.edits if each is not edit for splice in each.splices]
        wrong = Script(spliced(answer.text, others), answer.prober) if others else answer
        own = [each for each in classics if cure_of(each, repair.edits) is edit]
        causes = [each.sentence for each in own] or [
            _gold_truncates(edit, wrong, right) or reminder(edit, answer.dialect)
        ]
        shared = edit.old != edit.old_context and any(
            each.old_context == edit.old_context and each.old != edit.old for each in repair.edits
        )
        measured, words = effect(edit, wrong, right), said(edit, gold, shared=shared)
        if measured and any(measured.replace("`", "") in each for each in causes):
            measured = ""
        if wrong.result.error and not answer.result.error:
            causes.append("The rest of the repair runs only with this edit.")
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


def _gold_truncates(edit: Edit, wrong: Script, right: Script) -> str:
    """A repair must not pass integer division off as the right way."""
    if edit.kind is EditKind.ARITHMETIC and (theirs := list(truncations(right))):
        ours = {example for _, example in truncations(wrong)}
        for _, example in theirs if not ours else ():
            return f"It is the gold that does {in_words(example)}."
    return ""
