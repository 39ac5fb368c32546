"""Read the result file of the official ADK harness."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError

from birdplay.errors import FileError
from birdplay.importing.readers.reader import GivenFile
from birdplay.runs.claims import Claim, Number, ResultFile, Text
from birdplay.runs.transcript import Transcript, Turn
from birdplay.session.actions import PRICES, Mode, Tool
from birdplay.session.events import Route
from birdplay.tasks.task import FileRecord
from birdplay.tasks.textfiles import explain, validate

_REQUEST = re.compile(
    r"User Query:\s*(.*?)(?:\s*\n\s*You have (?:a budget of )?([\d.]+) (?:bird|clarif).*)?\Z",
    re.DOTALL,
)


class _Call(FileRecord):
    tool: str
    args: dict[str, Text] = Field(default_factory=dict)
    result: Text = ""
    cost: Number | None = None
    budget_before: Number | None = None
    budget_after: Number | None = None
    refused: bool = False
    route: Route | None = None
    subject: str = ""
    """The last three are in our own exports alone."""


class _Part(FileRecord):
    type: str = ""
    text: Text = ""
    name: str = ""


class _Content(FileRecord):
    parts: tuple[_Part, ...] = ()


class _Event(FileRecord):
    message: Text = ""
    content: _Content = _Content()


class _Result(FileRecord):
    instance_id: str = ""
    task_id: str = ""
    database: str = ""
    phase1_passed: bool | None = None
    phase2_passed: bool | None = None
    has_follow_up: bool = True
    total_reward: Number | None = None
    elapsed_seconds: Number | None = None
    error: Text | None = None
    skipped: str = ""
    """In our own exports alone."""
    tool_trajectory: tuple[_Call, ...] = ()
    adk_events: tuple[_Event, ...] = ()


class _Header(FileRecord):
    mode: str = ""
    model: str = ""
    user_sim: str = ""
    patience: int | None = Field(default=None, ge=0)
    results: tuple[Any, ...] = ()
    samples: tuple[Any, ...] = ()


class AdkResults:
    label = "the ADK’s one JSON object with mode and results"

    def recognises(self, file: GivenFile) -> bool:
        return len(file.records) == 1 and not file.fields.isdisjoint({"results", "samples"})

    def read(self, file: GivenFile) -> ResultFile:
        path, ((line, record),) = file.path, file.records
        header = validate(_Header, record, path, line)
        try:
            mode = Mode(re.sub(r"[-_ ]?(interact|turn)$", "", header.mode.strip().lower()))
        except ValueError:
            problem = f"its mode must be a-interact or c-interact, not {header.mode!r}."
            raise FileError(path, problem) from None
        claims = list(_claims(header.results or header.samples, mode, path))
        return ResultFile(claims, mode, header.model, header.user_sim, header.patience)


def _claims(records: tuple[Any, ...], mode: Mode, path: Path) -> Iterator[Claim]:
    for number, record in enumerate(records, 1):
        try:
            result = _Result.model_validate(record)
        except ValidationError as error:
            raise FileError(path, f"result {number}: {explain(error)}") from None
        if not (task := (result.instance_id or result.task_id).strip()):
            raise FileError(path, f"result {number} has neither instance_id nor task_id.")
        yield Claim(
            task,
            result.database.strip(),
            _transcript(result, mode),
            result.total_reward,
            (result.phase1_passed, result.phase2_passed),
            2 if result.has_follow_up and mode is not Mode.SINGLE else 1,
            None if result.error in ("", "false") else result.error,
            result.skipped,
        )


def _transcript(result: _Result, mode: Mode) -> Transcript:
    opening = next((event.message for event in result.adk_events if event.message), "")
    told = _REQUEST.search(opening)
    budget = float(told[2]) if told and re.fullmatch(r"\d+\.?\d*", told[2] or "") else None
    calls = result.tool_trajectory
    left = budget = calls[0].budget_before or budget if calls else budget
    thoughts, turns = list(_thoughts(result)), []
    for call in calls:
        tool = call.tool.strip().lower()
        # The events also hold calls that never reached a tool.
        found = next((n for n, (name, _) in enumerate(thoughts) if name == tool), -1)
        thought = "\n\n".join(text for _, text in thoughts[: found + 1] if text)
        del thoughts[: found + 1]
        cost = _cost(call, tool, mode)
        after = call.budget_after if call.budget_after is not None else left and left - cost
        left = None if after is None else max(0.0, after)
        turns.append(
            Turn(
                tool=tool,
                args={name.strip().lower(): value for name, value in call.args.items()},
                observation=call.result,
                thought=thought,
                accepted=not call.refused,
                cost=cost,
                budget_left=left,
                route=call.route,
                subject=call.subject,
            )
        )
    request = told[1] if told else opening
    return Transcript(
        request=request, budget=budget, turns=tuple(turns), seconds=result.elapsed_seconds
    )


def _cost(call: _Call, tool: str, mode: Mode) -> float:
    if call.refused or mode is not Mode.AGENTIC:
        return float(tool == Tool.ASK_USER and not call.refused)
    if call.budget_before is not None and call.budget_after is not None:
        return max(0.0, max(0.0, call.budget_before) - max(0.0, call.budget_after))
    prices = {each.value: price for each, price in PRICES.items()}
    return prices.get(tool, 0.0) if call.cost is None else call.cost


def _thoughts(result: _Result) -> Iterator[tuple[str, str]]:
    """Each tool that the model called, with what it wrote since the call before."""
    written: list[str] = []
    for part in (part for event in result.adk_events for part in event.content.parts):
        if part.type.lower() == "text":
            written.append(part.text.strip())
        elif part.type.lower() == "function_call":
            yield part.name.strip().lower(), "\n\n".join(written)
            written = []
