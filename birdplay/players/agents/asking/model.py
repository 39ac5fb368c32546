"""Have the agent's model word the question and weigh the answer. It is given no gold."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from birdplay.llm.client import CallContext, ModelClient
from birdplay.llm.replies import Reply, UnusableReplyError
from birdplay.players.agents.asking.questioner import Ruling, differences
from birdplay.players.prompts import prompt
from birdplay.session.inquiry import LETTERS, Inquiry, Question
from birdplay.solvers.problem import Problem
from birdplay.solvers.stages.told import section, told
from birdplay.tasks.textfiles import storable

_RIVALS_SHOWN = 3
_LONGEST_QUESTION = 600
_NOT_PLAIN = re.compile(
    r"`|\b(?:SQL|SELECT|WHERE|JOIN|HAVING|LIMIT|DISTINCT|NULL|(?:GROUP|ORDER) BY)\b|\b[A-Z]{3,}\("
    r"|\b(?i:query|queries|candidates?|results?|options?) [A-Z]\b(?<!I)|\b[^\W\d]\w*_\w+"
)
_TEXT = {"type": "string"}


@dataclass(frozen=True)
class ModelQuestioner:
    client: ModelClient
    call: CallContext
    problem: Problem
    asked: Sequence[str]

    def question(self, inquiry: Inquiry) -> Question | None:
        leader, *rivals = inquiry.left[: 1 + _RIVALS_SHOWN]
        if not rivals:
            return None
        sql = inquiry.groups[leader].sql
        clauses = (
            f"{LETTERS[rank]}, in {label}:\n  {LETTERS[leader]}: {ours or '(none)'}\n"
            f"  {LETTERS[rank]}: {theirs or '(none)'}"
            for rank in rivals
            for label, (ours, theirs) in differences(
                self.problem, sql, inquiry.groups[rank].sql
            ).items()
        )
        text = prompt(
            "ask_difference",
            **self._told(inquiry, [leader, *rivals]),
            leader=LETTERS[leader],
            differences="\n".join(clauses),
        )

        def read(reply: Reply) -> Question | None:
            found = _object_with("question", reply)
            if not (question := _line(found["question"])):
                return None
            about = _line(found.get("about")).strip("“”\"'")
            self._check(question, about, inquiry)
            rival = next(iter(_ranks(found.get("rival"), rivals)), rivals[0])
            return Question(about=about, between=(leader, rival), text=question)

        schema = _schema(rival=_letter_of(rivals), about=_TEXT, question=_TEXT)
        return self.client.ask(text, read, self.call, schema=schema)

    def ruling(self, inquiry: Inquiry) -> Ruling:
        last, left = inquiry.questions[-1], inquiry.left
        text = prompt(
            "weigh_answer", **self._told(inquiry, left), asked=last.text, answer=last.answer
        )

        def read(reply: Reply) -> Ruling:
            found = _object_with("contradicted", reply)
            named = found["contradicted"]
            if not isinstance(named, list) or not all(_ranks(each, left) for each in named):
                known = ", ".join(LETTERS[rank] for rank in left)
                raise UnusableReplyError(f'"contradicted" must be a list of letters from {known}.')
            return Ruling(_ranks(named, left), _line(found.get("reason")))

        schema = _schema(reason=_TEXT, contradicted={"type": "array", "items": _letter_of(left)})
        return self.client.ask(text, read, self.call, schema=schema)

    def _told(self, inquiry: Inquiry, ranks: Sequence[int]) -> dict[str, str]:
        queries = "\n\n".join(
            f"{LETTERS[rank]}:\n```sql\n{inquiry.groups[rank].sql}\n```" for rank in ranks
        )
        used = set(_words(queries))
        meanings = "\n".join(
            f"{column.replace('|', '.')}: {meaning}"
            for column, meaning in self.problem.meanings.items()
            if used.issuperset(_words(column))
        )
        columns = section("What the columns mean", meanings)
        return told(self.problem) | {"columns": columns, "queries": queries}

    def _check(self, question: str, about: str, inquiry: Inquiry) -> None:
        """A question that the user would refuse, or has answered, only wastes coins."""
        said = " ".join([self.problem.question, *(answer for _, answer in self.problem.clarified)])
        found = (each[0] for each in _NOT_PLAIN.finditer(question))
        if jargon := next((each for each in found if each not in said), None):
            raise UnusableReplyError(
                f"The user sees no query and knows no SQL, so “{jargon}” means nothing to them. "
                "Ask in everyday words."
            )
        if len(question) > _LONGEST_QUESTION:
            raise UnusableReplyError("That is too long. Ask about one thing, in one sentence.")
        points = [_words(each.about) for each in inquiry.questions if each.about]
        if _words(question) in map(_words, self.asked) or _words(about) in points:
            raise UnusableReplyError(
                'That has been asked. Ask about another difference, or leave "question" empty.'
            )


def _object_with(key: str, reply: Reply) -> dict[str, Any]:
    if not (found := [each for each in reply.objects() if key in each]):
        raise UnusableReplyError(f'Reply with one JSON object that has "{key}".')
    return found[-1]


def _line(given: object) -> str:
    return storable(" ".join(given.split())) if isinstance(given, str) else ""


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def _ranks(given: object, among: Iterable[int]) -> list[int]:
    """Those that are named, as "B", "b" or "Query B"."""
    named = given if isinstance(given, list) else [given]
    letters = {word for each in named for word in _words(_line(each))[-1:]}
    return [rank for rank in among if LETTERS[rank].lower() in letters]


def _letter_of(ranks: Iterable[int]) -> dict[str, Any]:
    return {"type": "string", "enum": [LETTERS[rank] for rank in ranks]}


def _schema(**properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties)}
