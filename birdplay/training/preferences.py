"""Chosen and rejected pairs, from the trials of a task that earned different rewards."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle
from typing import NamedTuple

from birdplay.errors import InputError
from birdplay.runs.attempt import Attempt, by_task
from birdplay.runs.attempts import Record as AttemptRecord
from birdplay.runs.chat import chat_example
from birdplay.runs.conversations import Conversations
from birdplay.runs.failures import BLAMELESS
from birdplay.tasks.textfiles import Record
from birdplay.training.examples import Examples

_NO_CONTRAST = "A task gives a pair only if its trials answer differently and earn differently."


class _Trial(NamedTuple):
    attempt: Attempt
    chat: Record


def preferences(
    conversations: Conversations, record: Callable[[Attempt], AttemptRecord]
) -> Examples:
    """Each distinct trial that earned less than its task's best is rejected once."""
    run = conversations.run
    if run.trials < 2:
        raise InputError(f"The run {run.id} has one trial of each task, and a pair needs two.")
    lines, ids, left_out = [], [], Counter[str]()
    tasks = by_task(run.results)
    for attempts in tasks.values():
        trials, reason = [], _NO_CONTRAST
        for attempt in _comparable(attempts):
            try:
                trials.append(_Trial(attempt, chat_example(conversations, record(attempt))))
            except InputError as error:
                reason = str(error)
        if not (pairs := list(_pairs(trials))):
            left_out[reason] += 1
        lines += [_line(chosen.chat, rejected.chat) for chosen, rejected in pairs]
        ids += [_id(chosen.attempt, rejected.attempt) for chosen, rejected in pairs]
    if not lines:
        raise InputError(f"The run {run.id} gives no pair. {' '.join(left_out) or _NO_CONTRAST}")
    warnings = [f"Left out {n:,} of {len(tasks):,} tasks. {why}" for why, n in left_out.items()]
    return Examples(lines, ids, warnings)


def _comparable(attempts: Sequence[Attempt]) -> list[Attempt]:
    """Without those whose reward says nothing of the agent. None if the rest all earned alike."""
    kept = [each for each in attempts if each.finished and each.failure not in BLAMELESS]
    return kept if len({each.reward for each in kept}) > 1 else []


def _pairs(trials: Sequence[_Trial]) -> Iterator[tuple[_Trial, _Trial]]:
    """Of trials in which the agent said the same, only the one that earned most counts."""
    distinct: dict[str, _Trial] = {}
    for trial in sorted(trials, key=lambda each: -each.attempt.reward):
        said = [each for each in trial.chat["messages"] if each["role"] == "assistant"]
        distinct.setdefault(repr(said), trial)
    most = max((each.attempt.reward for each in trials), default=0)
    best = [each for each in distinct.values() if each.attempt.reward == most]
    return zip(cycle(best), (each for each in distinct.values() if each.attempt.reward < most))


def _line(chosen: Record, rejected: Record) -> Record:
    """The prompt ends before the last move of the agent up to which both are alike."""
    ours, theirs = (list(map(_for_trl, each["messages"])) for each in (chosen, rejected))
    moves = (n for n, each in enumerate(ours[: len(theirs)]) if each["role"] == "assistant")
    cut = max(n for n in moves if ours[:n] == theirs[:n])
    line = {"prompt": ours[:cut], "chosen": ours[cut:], "rejected": theirs[cut:]}
    return line | {name: value for name, value in chosen.items() if name != "messages"}


def _for_trl(message: Record) -> Record:
    """Chat templates would quote a call's arguments again, and some fail on a null."""
    if "tool_calls" not in message:
        return message
    (call,) = message["tool_calls"]
    function = call["function"]
    parsed = call | {"function": function | {"arguments": json.loads(function["arguments"])}}
    return message | {"content": message["content"] or "", "tool_calls": [parsed]}


def _id(chosen: Attempt, rejected: Attempt) -> Record:
    return {
        "database": chosen.database,
        "task": chosen.task,
        "chosen_trial": chosen.trial,
        "chosen_reward": chosen.reward,
        "rejected_trial": rejected.trial,
        "rejected_reward": rejected.reward,
    }
