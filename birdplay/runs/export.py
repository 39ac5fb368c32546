"""Write a run in the ADK's format, or as CSV."""

import itertools
import json
from collections.abc import Iterable, Iterator
from typing import Any

from birdplay.db.downloads import csv_of
from birdplay.metrics.metric import Metric
from birdplay.metrics.registry import metrics_for
from birdplay.players.registry import agent_of, user_of
from birdplay.runs.attempt import Attempt
from birdplay.runs.attempts import Record
from birdplay.runs.failures import RunFailure
from birdplay.runs.labels import Label
from birdplay.runs.run import FIRST_OPTIONS, Run
from birdplay.runs.transcript import Transcript, Turn
from birdplay.session import rules
from birdplay.session.actions import Mode, Tool
from birdplay.tasks.official_ids import OWN_ID_FIELD, official_ids

_PLAIN_FIELDS = ("task", "database", "reward", "reported_reward", "phases_passed", "ending")
VERDICTS = ("official", "strict", "follow_up_official", "follow_up_strict")
_SCORES = ("reward", "phases_passed", "questions", "spent")
_UNREACHED = "The run was stopped before this task."
_SETTINGS = {"id", "dataset", "digest", "server_version", "seed", "models", "phase"}


def as_adk(run: Run, records: Iterable[Record]) -> bytes:
    results = [_result(run, *record) for record in records]
    # Tasks that were never reached still count, as they do here.
    results += [
        {"task_id": task, "database": database, "error": _UNREACHED, "total_reward": 0}
        for database, task in run.unreached
    ]
    ids = official_ids((e.database, e.task, e.traits.category == "Management") for e in run.results)
    for result in results:
        if official := ids.get(f"{result['database']}/{result['task_id']}"):
            result |= {
                "task_id": official,
                "instance_id": official,
                OWN_ID_FIELD: result["task_id"],
            }
    settings = run.model_dump(mode="json", include=_SETTINGS) | {"comparable": run.comparable}
    document: dict[str, Any] = {
        "mode": run.mode.value if run.mode is Mode.SINGLE else f"{run.mode}-interact",
        "model": agent_of(run.agent).model or run.agent,
        "user_sim": user_of(run.user).model or run.user,
        "patience": run.patience,
        "birdplay": FIRST_OPTIONS | run.options | settings,
        "metrics": _metrics(run, results),
        "results": results,
    }
    # The ADK opens it in the computer's own encoding, so it is kept to ASCII.
    return json.dumps(document, indent=1).encode()


def _metrics(run: Run, results: list[dict[str, Any]]) -> dict[str, float]:
    """Ours, and then the same by the names that the ADK's runner writes and its report reads."""
    summary, count = run.summary, len(results)
    metrics = {name: summary[name] for name in ("tasks", "reward", "phase1", "phase2")}
    earned = round(sum(each["total_reward"] for each in results), 6)
    metrics |= {
        "total_tasks": count,
        "total_reward": earned,
        "average_reward": earned / (count or 1),
    }
    for phase in ("phase1", "phase2"):
        passed = sum(each.get(f"{phase}_passed", False) for each in results)
        metrics |= {f"{phase}_count": passed, f"{phase}_rate": passed / (count or 1)}
    return metrics


def as_csv(run: Run, labels: dict[str, Label], answers: dict[str, dict[str, object]]) -> bytes:
    """The `answers` are further columns, by case. They come last."""
    blank = dict.fromkeys(next(iter(answers.values()), ()))
    rows = [row | answers.get(each.case, blank) for each, row in rows_of(run, labels)]
    cells = [tuple(None if each is None else str(each) for each in row.values()) for row in rows]
    return csv_of(list(rows[0]), cells)


def rows_of(run: Run, labels: dict[str, Label]) -> Iterator[tuple[Attempt, dict[str, Any]]]:
    """A row for each task and trial. Those that were not reached come last."""
    judged = run.verdicts["official"] is not None
    means = run.metrics or {}
    metrics = metrics_for([each.scores for each in run.results if each.scores])
    was_measured = {m: means.get(name, 0) is not None for name, m in metrics.items()}
    for each in (*run.results, *_unreached(run)):
        yield each, _row(run, each, labels.get(each.case), judged, was_measured)


def _unreached(run: Run) -> Iterator[Attempt]:
    taken = {(each.database, each.task, each.trial) for each in run.results}
    for database, task in run.unreached:
        trial = next(n for n in itertools.count() if (database, task, n) not in taken)
        taken.add((database, task, trial))
        yield Attempt(
            case="", task=task, database=database, trial=trial, ending="", problem=_UNREACHED
        )


def _row(
    run: Run, attempt: Attempt, label: Label | None, judged: bool, was_measured: dict[Metric, bool]
) -> dict[str, Any]:
    """The mean of any score's column is over the same rows: those that could be graded."""
    gradable = bool(attempt.case) and attempt.gradable
    unscored = 0 if gradable and attempt.compares_results else None
    measured: dict[str, Any] = {}
    for metric, known in was_measured.items():
        default = unscored if known else None
        measured |= metric.columns(attempt.scores, attempt.speed, default)
    decidable = not attempt.only_read and attempt.failure is not RunFailure.NOT_DECIDABLE
    unjudged = False if gradable and judged and decidable else None
    verdicts = {name: getattr(attempt, name) for name in VERDICTS}
    verdicts |= {name: unjudged for name in VERDICTS[:2] if verdicts[name] is None}
    row = {
        **{name: getattr(attempt, name) for name in _PLAIN_FIELDS},
        "failure": attempt.failure,
        "label": label and label.fault,
        "note": label and label.note,
        "questions": attempt.questions,
        "spent": sum(attempt.spent.values()),
        **attempt.usage.model_dump(exclude={"temperatures", "fallbacks"}),
        **attempt.traits.model_dump(include={"category", "difficulty", "joins"}),
        "ambiguities": " ".join(attempt.traits.ambiguities),
        **measured,
        "problem": attempt.problem,
        "flags": " ".join(attempt.flags),
        "run": run.id,
        "case": attempt.case,
        "trial": attempt.trial,
        "gradable": int(gradable),
        **{name: None if passed is None else int(passed) for name, passed in verdicts.items()},
        "comparable": int(run.comparable),
    }
    return row if gradable else row | dict.fromkeys(_SCORES)


def _result(run: Run, attempt: Attempt, transcript: Transcript) -> dict[str, Any]:
    mode, passed = run.mode, range(run.phase, run.phase + attempt.phases_passed)
    turns = [turn for turn in transcript.turns if turn.tool != Tool.GIVE_UP]
    calls = list(_calls(turns, transcript, mode))
    unit = "bird-coins" if mode is Mode.AGENTIC else "clarification turns"
    budget = "" if transcript.budget is None else f"\n\nYou have {transcript.budget:g} {unit}."
    events = [{"type": "user_message", "message": f"User Query:\n{transcript.request}{budget}"}]
    result = {
        "task_id": attempt.task,
        "instance_id": attempt.task,
        "database": attempt.database,
        "trial": attempt.trial,
        "phase1_passed": 1 in passed,
        "phase2_passed": 2 in passed,
        "has_follow_up": attempt.traits.phases == 2,
        "total_reward": attempt.reward,
        "elapsed_seconds": transcript.seconds or 0,  # The ADK's report cannot print a null.
        "dialogue_history": [
            {"role": role, "content": text}
            for turn in turns
            if turn.is_question
            for role, text in (("agent", turn.args.get("question")), ("user", turn.observation))
        ],
        "tool_trajectory": calls,
        "adk_events": events
        + [each for call, turn in zip(calls, turns, strict=True) for each in _events(call, turn)],
    }
    if mode is Mode.AGENTIC and transcript.budget is not None:
        used = sum(attempt.spent.values())
        result |= {"budget_used": used, "budget_remaining": transcript.budget - used}
    if attempt.resumable:
        result["error"] = attempt.problem or attempt.failure_label
    elif attempt.failure is RunFailure.NOT_PLAYED:
        result["skipped"] = attempt.problem or "?"
    return result


def _calls(turns: list[Turn], transcript: Transcript, mode: Mode) -> Iterator[dict[str, Any]]:
    failures = {1: 0, 2: 0}
    for turn in turns:
        call: dict[str, Any] = {"type": "tool", "tool": turn.tool, "args": turn.args}
        call["result"] = turn.observation
        # A failure that was only imported keeps its own words.
        if turn.is_submission and (turn.passed or (turn.verdict and not turn.verdict.passed)):
            call["result"] = _verdict_text(turn, transcript, mode, failures[turn.phase])
        failures[turn.phase] += turn.is_submission and not turn.passed
        if mode is Mode.AGENTIC and turn.budget_left is not None:
            before = turn.budget_left + turn.cost
            call |= {"cost": turn.cost, "budget_before": before, "budget_after": turn.budget_left}
        if turn.route:
            call |= {"route": turn.route, "subject": turn.subject}
        yield call if turn.accepted and not turn.uncounted else call | {"refused": True}


def _verdict_text(turn: Turn, transcript: Transcript, mode: Mode, failures: int) -> str:
    if not turn.passed:
        error = turn.verdict and turn.verdict.error
        reason = f"SQL error: {error}" if error else "Your SQL is not correct."
        return f"SQL failed Phase {turn.phase}. {reason}"
    earned = rules.pay(mode, turn.phase, failures)
    text = f"Phase {turn.phase} correct! (Reward: {earned:g})."
    if turn.phase == 1 and transcript.follow_up:
        return f"{text} Moving to Phase 2.\nFollow-up question: {transcript.follow_up}"
    return f"{text} Task finished."


def _events(call: dict[str, Any], turn: Turn) -> Iterator[dict[str, Any]]:
    said = [{"type": "text", "text": turn.thought}] if turn.thought else []
    made = {"type": "function_call", "name": turn.tool, "args": turn.args}
    response = json.dumps({"result": call["result"]}, ensure_ascii=False)
    answer = {"type": "function_response", "name": turn.tool, "response": response}
    yield {"type": "adk_event", "content": {"role": "model", "parts": [*said, made]}}
    yield {"type": "adk_event", "content": {"role": "user", "parts": [answer]}}
