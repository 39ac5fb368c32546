"""Read the result file of the official ADK harness."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError

from birdplay.errors import FileError
from birdplay.importing.readers.reader import GivenFile
from birdplay.players.agents.oracle import ORACLE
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
_LOOK_UPS = set(Tool) - {Tool.ASK_USER, Tool.SUBMIT_SQL, Tool.GIVE_UP}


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
    budget_used: Number | None = None
    skipped: str = ""
    birdplay_id: str = ""
    """Both are in our own exports alone."""
    tool_trajectory: tuple[_Call, ...] = ()
    adk_events: tuple[_Event, ...] = ()


class _Settings(FileRecord):
    phase: int = Field(default=1, ge=1, le=2)
    comparable: bool = True


class _Header(FileRecord):
    mode: str = ""
    model: str = ""
    user_sim: str = ""
    patience: int | None = Field(default=None, ge=0)
    results: tuple[Any, ...] = ()
    samples: tuple[Any, ...] = ()
    birdplay: _Settings = _Settings()


class AdkResults:
    label = "the ADK’s one JSON object with results"

    def recognises(self, file: GivenFile) -> bool:
        return len(file.records) == 1 and not file.fields.isdisjoint({"results", "samples"})

    def read(self, file: GivenFile) -> ResultFile:
        path, ((line, record),) = file.path, file.records
        header = validate(_Header, record, path, line)
        named = re.sub(r"[-_ ]?(interact|turn)$", "", header.mode.strip().lower())
        if named not in ("", "oracle", *Mode):
            problem = f"its mode must be a-interact, c-interact or oracle, not {header.mode!r}."
            raise FileError(path, problem)
        results = list(_results(header.results or header.samples, path))
        if named == "oracle":
            return ResultFile(list(map(_oracle_claim, results)), Mode.AGENTIC, ORACLE.name)
        mode = Mode(named) if named else _mode_of(results)
        claims = [_claim(each, mode, _transcript(each, mode)) for each in results]
        phase = header.birdplay.phase if mode is Mode.SINGLE else 1
        terms = mode, header.model, header.user_sim, header.patience, phase
        return ResultFile(claims, *terms, unpaid=not header.birdplay.comparable)


def _results(records: tuple[Any, ...], path: Path) -> Iterator[_Result]:
    for number, record in enumerate(records, 1):
        try:
            result = _Result.model_validate(record)
        except ValidationError as error:
            raise FileError(path, f"result {number}: {explain(error)}") from None
        if not (result.instance_id or result.task_id).strip():
            raise FileError(path, f"result {number} has neither instance_id nor task_id.")
        yield result


def _mode_of(results: list[_Result]) -> Mode:
    """A mode's script names none if it is run directly. Only a-Interact has coins and look-ups."""
    calls = [call for each in results for call in each.tool_trajectory]
    agentic = any(each.budget_used is not None for each in results) or any(
        call.budget_before is not None or call.tool.strip().lower() in _LOOK_UPS for call in calls
    )
    return Mode.AGENTIC if agentic else Mode.CONVERSATIONAL


def _claim(result: _Result, mode: Mode, transcript: Transcript) -> Claim:
    return Claim(
        (result.birdplay_id or result.instance_id or result.task_id).strip(),
        result.database.strip(),
        transcript,
        result.total_reward,
        (result.phase1_passed, result.phase2_passed),
        2 if result.has_follow_up and mode is not Mode.SINGLE else 1,
        None if result.error in ("", "false") else result.error,
        result.skipped,
    )


def _oracle_claim(result: _Result) -> Claim:
    """It lists no steps, but they are always the same: each phase's gold is submitted once."""
    verdicts = [] if result.phase1_passed is None else [result.phase1_passed]
    if result.phase1_passed and result.has_follow_up:
        verdicts.append(bool(result.phase2_passed))
    turns = tuple(
        Turn(
            tool=Tool.SUBMIT_SQL,
            args={"sql": "-- The gold, which is in the dataset and not in this file."},
            observation=f"Phase {phase} correct!" if passed else f"SQL failed Phase {phase}.",
            thought="The harness submits the first text of the gold.",
        )
        for phase, passed in enumerate(verdicts, 1)
    )
    transcript = Transcript(request="", turns=turns, seconds=result.elapsed_seconds)
    return replace(_claim(result, Mode.AGENTIC, transcript), submits_gold=True)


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
        request=request, budget=budget, turns=tuple(turns), seconds=result.elapsed_seconds or None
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
