"""The changes that an annotator makes to a task's written answers, and what is wrong with one."""

import re
from collections.abc import Iterator

from birdplay.annotation.draft import Draft
from birdplay.annotation.draft_fields import ANSWERS
from birdplay.annotation.edits import Edit, within_limit
from birdplay.errors import InputError
from birdplay.players.users.scripted.recital import Recital
from birdplay.settings import MAX_WRITTEN_ANSWERS
from birdplay.tasks.task import WrittenAnswer

_YES_OR_NO = re.compile(r"\s*(yes\b|no\s*([,.!;:]|$))", re.IGNORECASE)


def add_answer(draft: Draft, phase: int, question: str = "") -> Edit:
    if phase == 2 and not draft.next_request.strip():
        raise InputError("This task has no follow-up.")
    if len(answers := draft.answers_of(phase)) >= MAX_WRITTEN_ANSWERS:
        raise InputError(f"A phase has at most {MAX_WRITTEN_ANSWERS} written answers.")
    new = WrittenAnswer(questions=_lines(" ".join(question.split())))
    return Edit(draft.but(**{ANSWERS[phase]: (*answers, new)}), "Added a written answer")


def write_answer(draft: Draft, phase: int, place: int, field: str, text: str) -> Edit:
    """The questions come one to a line."""
    if field not in WrittenAnswer.model_fields:
        raise InputError(f"A written answer has no text {field}.")
    value = _lines(text) if field == "questions" else within_limit(text)
    changed = _at(draft, phase, place).model_copy(update={field: value})
    summary = f"Edited written answer {place + 1}{' of the follow-up' * (phase == 2)}"
    return Edit(_replaced(draft, phase, place, changed), summary, True)


def add_question(draft: Draft, phase: int, question: str, place: int | str) -> Edit:
    """One more way of asking for an answer that is there."""
    if place == "":
        raise InputError("Choose the written answer that this question should get.")
    known = _at(draft, phase, place := int(place)).questions
    text = "\n".join(dict.fromkeys((*known, " ".join(question.split()))))
    changed = write_answer(draft, phase, place, "questions", text).draft
    return Edit(changed, f"Added a question to written answer {place + 1}")


def remove_answer(draft: Draft, phase: int, place: int) -> Edit:
    _at(draft, phase, place)
    return Edit(_replaced(draft, phase, place), f"Removed written answer {place + 1}")


def has_question(draft: Draft, phase: int, question: str) -> bool:
    words = question.casefold().split()
    return any(q.casefold().split() == words for e in draft.answers_of(phase) for q in e.questions)


def flaws(draft: Draft, answer: WrittenAnswer) -> Iterator[str]:
    """Each goes on from the answer's name, as in "Written answer 2 has no question"."""
    if not answer.answer.strip():
        yield "has no reply yet, so it is never given."
    elif not answer.questions:
        yield "has no question yet, so it is never given."
    if Recital((draft.gold, draft.next_gold)).is_in(answer.answer):
        yield "recites the gold, so it is never given. Say it in plain words."
    if _YES_OR_NO.match(answer.answer):
        yield "begins with yes or no, which is wrong when the question is put the other way round."
    if answer.term and all(each.term != answer.term for each in draft.labels):
        yield f"settles “{answer.term}”, which is not a marked ambiguity."


def advice(draft: Draft) -> Iterator[str]:
    for phase, name in ((1, "Written answer"), (2, "The follow-up’s written answer")):
        for number, each in enumerate(draft.answers_of(phase), 1):
            yield from (f"{name} {number} {flaw}" for flaw in flaws(draft, each))


def _lines(text: str) -> tuple[str, ...]:
    return tuple(line for line in within_limit(text).splitlines() if line.strip())


def _at(draft: Draft, phase: int, place: int) -> WrittenAnswer:
    if place not in range(len(answers := draft.answers_of(phase))):
        raise InputError("That written answer is no longer there.")
    return answers[place]


def _replaced(draft: Draft, phase: int, place: int, *new: WrittenAnswer) -> Draft:
    answers = draft.answers_of(phase)
    return draft.but(**{ANSWERS[phase]: (*answers[:place], *new, *answers[place + 1 :])})
