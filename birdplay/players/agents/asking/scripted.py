"""Ask with no model. It sees which reading of a term a query follows, but not which is meant."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from birdplay.players.agents.asking.questioner import Ruling, differences
from birdplay.players.agents.matching import left_open
from birdplay.players.agents.questions import question_about
from birdplay.session.inquiry import Inquiry, Question
from birdplay.solvers.problem import Problem
from birdplay.tasks.readings import followed_by, options
from birdplay.tasks.task import Ambiguity, Reading, Task


@dataclass(frozen=True)
class ScriptedQuestioner:
    answer_key: Task
    problem: Problem
    asked: Sequence[str]

    def question(self, inquiry: Inquiry) -> Question | None:
        """A term is in doubt if any two groups differ on it, even those that are ruled out.

        The few that are left may well agree by chance.
        """
        terms = (e for e in self.answer_key.ambiguities if question_about(e) not in self.asked)
        disputed = [(each, pairs) for each in terms if (pairs := list(self._pairs(each, inquiry)))]
        if not disputed:
            return None
        said = " ".join([self.problem.question, *(answer for _, answer in self.problem.clarified)])
        left, groups = set(inquiry.left), inquiry.groups

        def worth(term: Ambiguity, pairs: list[tuple[int, int]]) -> tuple[bool, int]:
            """The user's own words come first, and then what divides the most votes."""
            divided = sum(groups[a].votes * groups[b].votes for a, b in pairs if {a, b} <= left)
            return term.term.casefold() in said.casefold(), divided

        def distance(pair: tuple[int, int]) -> tuple[int, int]:
            clauses = differences(self.problem, *(groups[rank].sql for rank in pair))
            return len(set(pair) - left), len(clauses)

        term, pairs = max(disputed, key=lambda each: worth(*each))
        ours = next(rank for rank in (*inquiry.left, pairs[0][0]) if any(rank in p for p in pairs))
        between = min((pair for pair in pairs if ours in pair), key=distance)
        return Question(about=term.term, between=between, text=question_about(term))

    def ruling(self, inquiry: Inquiry) -> Ruling:
        last = inquiry.questions[-1]
        term = next(e for e in self.answer_key.ambiguities if question_about(e) == last.text)
        known = options(term, self.answer_key)
        meant = left_open(last.answer, known)
        followed = self._followed(term, inquiry)
        out = [rank for rank in inquiry.left if followed[rank] not in (None, *meant)]
        if not out:
            unsettled = "The script cannot tell from its words which reading is meant."
            return Ruling([], unsettled * (len(meant) == len(known)))
        taken = dict.fromkeys(f"“{each.meaning}”" for rank in out if (each := followed[rank]))
        return Ruling(out, f"Not what the user means: {', '.join(taken)}.")

    def _pairs(self, term: Ambiguity, inquiry: Inquiry) -> Iterator[tuple[int, int]]:
        """The ranks of each two groups that read the term differently."""
        followed = enumerate(self._followed(term, inquiry))
        return ((a, b) for (a, ours), (b, theirs) in combinations(followed, 2) if ours != theirs)

    def _followed(self, term: Ambiguity, inquiry: Inquiry) -> list[Reading | None]:
        return [followed_by(each.sql, term, self.answer_key) for each in inquiry.groups]
