"""Read the results that the paper's own harness writes in a-Interact."""

import contextlib

from birdplay.importing.readers.harness_actions import TOOLS, action_of
from birdplay.importing.readers.reader import GivenFile
from birdplay.runs.claims import Claim, Number, ResultFile, Text
from birdplay.runs.transcript import Transcript, Turn
from birdplay.session.actions import PRICES, Mode, Tool
from birdplay.tasks.task import FileRecord, Name, Task
from birdplay.tasks.textfiles import validate


class _Original(FileRecord):
    instance_id: Name
    selected_database: str = ""


class _Interaction(FileRecord):
    thought: Text = ""
    action: Text = ""
    observation: Text = ""
    reward: Number | None = None


class _Line(FileRecord):
    original_data: _Original
    phase1_completed: bool | None = None
    phase2_completed: bool | None = None
    total_budget: Number | None = None
    total_reward: Number | None = None
    interaction_history: tuple[_Interaction, ...] = ()

    def claim(self) -> Claim:
        task = None
        with contextlib.suppress(ValueError):
            task = Task.model_validate(self.original_data.model_dump())
        left, turns = self.total_budget, []
        for each in self.interaction_history:
            name, args = action_of(each.action)
            price = PRICES[TOOLS[name]] if name in TOOLS else 0.0
            # Only a submission may cost more than is left.
            accepted = left is None or price <= left or name == Tool.SUBMIT_SQL
            cost = (price if left is None else min(price, left)) * accepted
            left = None if left is None else left - cost
            turns.append(
                Turn(
                    tool=name,
                    args=args,
                    observation=each.observation,
                    thought=each.thought,
                    accepted=accepted,
                    cost=cost,
                    budget_left=left,
                    passed=name == Tool.SUBMIT_SQL and (each.reward or 0) > 0,
                )
            )
        rewards = [each.reward for each in self.interaction_history if each.reward is not None]
        summed = round(sum(rewards), 6) if rewards else None
        return Claim(
            self.original_data.instance_id,
            self.original_data.selected_database,
            Transcript(
                request=task.request if task else "",
                follow_up=task.follow_up.query if task and task.follow_up else "",
                budget=self.total_budget,
                turns=tuple(turns),
                task=task,
            ),
            summed if self.total_reward is None else self.total_reward,
            (self.phase1_completed, self.phase2_completed),
            task.phase_count if task and task.follow_up else 2,
        )


class HarnessResults:
    label = "the paper harness’s JSON Lines with original_data and interaction_history"

    def recognises(self, file: GivenFile) -> bool:
        return "original_data" in file.fields

    def read(self, file: GivenFile) -> ResultFile:
        lines = (validate(_Line, record, file.path, line) for line, record in file.records)
        return ResultFile([each.claim() for each in lines], Mode.AGENTIC)
