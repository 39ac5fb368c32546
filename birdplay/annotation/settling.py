"""Set several annotators' drafts of a task side by side, and make one of them."""

import hashlib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from birdplay.annotation.draft import Draft
from birdplay.annotation.draft_fields import ANSWERS, TITLES
from birdplay.annotation.label import Label
from birdplay.annotation.management.drafted import DraftCheck
from birdplay.players.registry import user_of
from birdplay.tasks.spans import overlap
from birdplay.tasks.task import WrittenAnswer

_Item = TypeVar("_Item")
NOBODY = ""
"""The choice that leaves a label out."""


@dataclass(frozen=True)
class Row:
    """One text, written answer or ambiguity, as each annotator has it."""

    field: str
    """Blank for an ambiguity."""
    values: dict[str, object]
    """By annotator. None where one has not marked it."""

    @cached_property
    def _said(self) -> dict[str, object]:
        return {name: _substance(each) for name, each in self.values.items()}

    @property
    def agreed(self) -> bool:
        return len(set(self._said.values())) == 1

    @property
    def key(self) -> str:
        """It changes when any version does, so a choice made between older versions lapses."""
        said = sorted(map(repr, self._said.items()))
        return hashlib.sha256(repr((self.field, said)).encode()).hexdigest()[:16]

    @property
    def labels(self) -> dict[str, Label]:
        return {name: each for name, each in self.values.items() if isinstance(each, Label)}


@dataclass(frozen=True)
class Review:
    drafts: Mapping[str, Draft]
    """Those that are done, by annotator. There is at least one."""
    choices: Mapping[str, str]
    """Whose version was taken, by the key of a row."""

    @cached_property
    def rows(self) -> list[Row]:
        """The texts and the written answers that differ, and then every ambiguity."""
        texts = (
            Row(field, {name: getattr(draft, field) for name, draft in self.drafts.items()})
            for field in TITLES
            if field not in ANSWERS.values()
        )
        blank: dict[str, object] = dict.fromkeys(self.drafts)
        labels = (Row("", blank | each) for each in _grouped(self.drafts))
        return [*(row for row in (*texts, *self._answer_rows) if not row.agreed), *labels]

    @cached_property
    def _answer_rows(self) -> list[Row]:
        """Answers that begin with the same question are versions of one."""
        found: dict[object, Row] = {}
        for field in ANSWERS.values():
            for name, draft in self.drafts.items():
                seen = Counter[str]()
                for each in (e for e in getattr(draft, field) if e.questions or e.answer.strip()):
                    seen[first := (*each.questions, each.answer)[0].strip().casefold()] += 1
                    blank = Row(field, dict.fromkeys(self.drafts))
                    found.setdefault((field, first, seen[first]), blank).values[name] = each
        return list(found.values())

    @property
    def differences(self) -> list[Row]:
        return [row for row in self.rows if not row.agreed]

    @property
    def open_rows(self) -> list[Row]:
        return [row for row in self.differences if row.key not in self.choices]

    def settled(self) -> Draft | None:
        """None while a difference is open."""
        if self.open_rows:
            return None
        first = next(iter(self.drafts.values()))
        texts = {e.field: e.values[self.choices[e.key]] for e in self.differences if e.field}
        for field in ANSWERS.values():
            rows = (row for row in self._answer_rows if row.field == field)
            chosen = (
                row.values[self.choices.get(row.key, next(iter(self.drafts)))] for row in rows
            )
            texts[field] = tuple(filter(None, chosen))
        draft = first.model_copy(update=texts)
        labels = []
        for row in self.rows:
            taken = [
                draft.adopted(label, self.drafts[name])
                for name, label in row.labels.items()
                if row.agreed or name == self.choices[row.key]
            ]
            # Of labels that say the same, prefer one that records that a model suggested it.
            labels += sorted(taken, key=lambda each: not user_of(each.origin).uses_model)[:1]
        return draft.but(labels=tuple(labels))


def paired(
    first: Sequence[_Item], second: Sequence[Label], similarity: Callable[[_Item, Label], float]
) -> list[tuple[int, int]]:
    """The largest one-to-one matching, and of those the most similar. Similarity is from 0 to 1."""
    if not first or not second:
        return []
    from scipy.optimize import linear_sum_assignment  # SciPy is slow to import.

    bonus = len(first) + 1
    worth = [[(like := similarity(a, b)) and like + bonus for b in second] for a in first]
    found = zip(*linear_sum_assignment(worth, maximize=True), strict=True)
    return [(int(row), int(column)) for row, column in found if worth[row][column]]


def _substance(value: object) -> object:
    if isinstance(value, WrittenAnswer):
        return value.model_dump_json()
    if isinstance(value, tuple):
        return tuple(each.check if isinstance(each, DraftCheck) else each for each in value)
    return value.substance if isinstance(value, Label) else value


def _grouped(drafts: Mapping[str, Draft]) -> list[dict[str, Label]]:
    """The labels that are about the same thing, at most one from each annotator."""
    groups: list[dict[str, Label]] = []
    for name, draft in drafts.items():

        def similarity(group: dict[str, Label], label: Label, own: Draft = draft) -> float:
            return max(_similarity(each, drafts[by], label, own) for by, each in group.items())

        places = {own: group for group, own in paired(groups, draft.labels, similarity)}
        for place, label in enumerate(draft.labels):
            if place in places:
                groups[places[place]][name] = label
            else:
                groups.append({name: label})
    return groups


def _similarity(first: Label, of_first: Draft, second: Label, of_second: Draft) -> float:
    if first.substance == second.substance:
        return 1
    if first.hides or second.hides:
        return 0.9 * bool({*first.hides} & {*second.hides})
    in_sql = of_first.gold == of_second.gold and bool(overlap(first.sql_span, second.sql_span))
    if first.span and second.span and of_first.request == of_second.request:
        whole = max(first.span[1], second.span[1]) - min(first.span[0], second.span[0])
        shared = overlap(first.span, second.span)
        return shared and 0.3 + 0.5 * shared / whole + 0.1 * in_sql
    same_term = first.term.casefold().split() == second.term.casefold().split()
    return 0.2 * in_sql + 0.1 * same_term
