"""Read the log of bird_interact_agent's eval_react_bird_interact.py, whose lines have no id."""

import re
from collections.abc import Iterator
from typing import Any

from pydantic import Field

from birdplay.importing.readers.harness_actions import TOOLS, action_of, route_of
from birdplay.importing.readers.reader import GivenFile
from birdplay.llm.usage import Usage
from birdplay.runs.claims import Claim, Number, ResultFile, Text
from birdplay.runs.transcript import Transcript, Turn
from birdplay.session.actions import PRICES, Mode, Tool
from birdplay.tasks.task import FileRecord
from birdplay.tasks.textfiles import validate

_POINTS = 10
"""What a solved task earns there: 7 for phase 1, and 3 for phase 2."""
_BUDGET_NOTE = re.compile(r"\s*\[SYSTEM NOTE:[^\]]*\]\s*\Z")
_CRASH_FIELDS = {"idx", "error", "error_traceback", "done", "reward", "total_reward", "budget"}
_CRASH_FIELDS |= {"phase1_completed", "phase2_completed", "token_usage"}


class _Budget(FileRecord):
    total_budget: Number | None = None
    remaining_budget: Number | None = None


class _Encoding(FileRecord):
    encoded_action: Text = ""


class _Interaction(FileRecord):
    thought: Text = ""
    action: Text = ""
    observation: Text = ""
    reward: Number = 0
    budget: _Budget = _Budget()
    encode_decode_info: _Encoding = _Encoding()


class _Line(FileRecord):
    idx: int = Field(ge=0)
    observation: Any = ""
    selected_database: str = ""
    interaction_history: tuple[_Interaction, ...] = ()
    total_reward: Number | None = None
    phase1_completed: bool | None = None
    phase2_completed: bool | None = None
    budget: _Budget = _Budget()
    token_usage: dict[str, Any] = Field(default_factory=dict)
    error: Text | None = None

    def claim(self) -> Claim:
        first = self.observation
        request = first[0] if isinstance(first, list) and first else first
        budgets = (each.budget.total_budget for each in self.interaction_history)
        budget = next(filter(None, budgets), self.budget.total_budget)
        turns = tuple(self._turns(budget))
        reward = self.total_reward
        finished = any(
            turn.passed and "task completed" in turn.observation.lower() for turn in turns
        )
        return Claim(
            str(self.idx),
            self.selected_database.strip(),
            Transcript(
                request=request if isinstance(request, str) else "", budget=budget, turns=turns
            ),
            reward / _POINTS if reward and reward > 1 else reward,
            (self.phase1_completed, self.phase2_completed),
            1 if finished and sum(turn.passed for turn in turns) == 1 else 2,
            self.error or None,
            position=self.idx,
            usage=Usage(
                calls=len(turns) if self.token_usage else 0,
                input_tokens=self._tokens("input"),
                output_tokens=self._tokens("output"),
            ),
        )

    def _tokens(self, kind: str) -> int:
        counts = (count for name, count in self.token_usage.items() if name.endswith(kind))
        return sum(count for count in counts if isinstance(count, int))

    def _turns(self, left: float | None) -> Iterator[Turn]:
        for each in self.interaction_history:
            tool, args = action_of(each.action)
            # After an invalid action, `reward` and `valid_action` keep the last turn's values.
            accepted = tool in TOOLS and not each.observation.startswith("Error: Invalid")
            cost = PRICES[TOOLS[tool]] if accepted else 0.0
            if left is not None:
                told = each.budget.remaining_budget
                after = max(0.0, left - cost if told is None else told)
                cost, left = max(0.0, left - after), after
            yield Turn(
                tool=tool,
                args=args,
                observation=_BUDGET_NOTE.sub("", each.observation),
                thought=each.thought,
                accepted=accepted,
                cost=cost,
                budget_left=left,
                passed=accepted and tool == Tool.SUBMIT_SQL and each.reward > 0,
                **route_of(each.encode_decode_info.encoded_action),
            )


class ReactResults:
    label = "bird_interact_agent’s JSON Lines with idx and interaction_history"

    def recognises(self, file: GivenFile) -> bool:
        all_crashed = "error" in file.fields and file.fields <= _CRASH_FIELDS
        return "idx" in file.fields and ("interaction_history" in file.fields or all_crashed)

    def read(self, file: GivenFile) -> ResultFile:
        lines = (validate(_Line, record, file.path, line) for line, record in file.records)
        return ResultFile([each.claim() for each in lines], Mode.AGENTIC)
