"""What the stages that choose a candidate have in common."""

import re
from collections.abc import Mapping, Sequence

from birdplay.llm.replies import Reply, UnusableReplyError
from birdplay.solvers.stages.candidates import Pool, fenced
from birdplay.solvers.stages.outputs import Choice, Groups
from birdplay.solvers.stages.replies import read_prose, whole_lines
from birdplay.solvers.stages.script import Script

NONE_RUNS = Choice(reason="No candidate runs.")
_FILLER = r"(?:\W|\b(?:is|would be|query|candidate|option|number)\b){0,12}?"
_PICK = r"((?-i:[A-Z])|\d{1,3})\b"
_ANSWERED = re.compile(rf"(?i)\b(?:answer|choice|choose|pick|verdict|winner){_FILLER}\b{_PICK}")
_ALONE = re.compile(rf"(?im)^{_FILLER}\b{_PICK}[^\w\n:]*$")
_PRAISED = re.compile(
    rf"(?i)\b(?:query|candidate) {_PICK}(?:\W+[\"`][^\"`]+[\"`])?\W+"
    r"(?:is (?:the )?(?:be|correct|right)|(?:best |better |correctly )?answers the question)"
)


def listed(pool: Pool, labels: Sequence[str]) -> str:
    named = zip(labels, pool, strict=True)
    return "\n\n".join(f"Query {label}:\n{fenced(each.sql)}" for label, each in named)


def read_pick(reply: Reply, labels: Sequence[str]) -> int:
    """The place of the label that it picks, which is a capital letter or a number."""
    text = re.sub(r"(?s)```sql.*?```", "", whole_lines(reply))
    for pattern in (_ANSWERED, _ALONE, _PRAISED):
        found = [each for each in pattern.findall(text) if each in labels]
        if len(set(found)) == 1 or (found and pattern is _ANSWERED):
            return labels.index(found[-1])
        read_prose(reply)  # Of a reply that was cut off, only a plain answer will do.
    raise UnusableReplyError("It picks none of the queries.")


def scripted_pick(script: Script, pool: Pool, labels: Sequence[str]) -> str:
    merits = script.merits([each.sql for each in pool])
    return " ".join(script.meanings()) + f"\nAnswer: {labels[merits.index(max(merits))]}"


def beside_the_vote(chosen: str, groups: Groups) -> str:
    """A sentence on what a majority vote would have picked."""
    largest = max(groups.groups, key=len)
    share = f"{len(largest)} of {sum(map(len, groups.groups))}"
    if chosen in largest:
        return f"A majority vote picks the same result, which {share} give."
    return f"A majority vote picks {largest[0]}, whose result {share} give."


def leaders(scores: Mapping[str, int]) -> list[str]:
    return [name for name, score in scores.items() if score == max(scores.values())]
