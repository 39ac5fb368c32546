"""Read BIRD-SQL's and Mini-Dev's questions as tasks, and their evidence as knowledge."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path

from birdplay.errors import FileError
from birdplay.tasks.task import FileRecord, Name, Task
from birdplay.tasks.task_file import TaskFile, some
from birdplay.tasks.textfiles import Record, read_records, read_text, validate

_FACT = re.compile(r"""(?:(?<!\w)'[^']*'|"[^"]*"|`[^`]*`|[^;])+""")
_SUBJECT = re.compile(r"(.+?)\s*(?:\b(?:refers?|means?|stands? for|is|are|can be)\b|[=<>])", re.I)
_LONGEST_NAME = 60


class _Question(FileRecord):
    question_id: str = ""
    db_id: Name
    question: Name
    evidence: str = ""
    sql: str = ""
    difficulty: str = ""
    scoring: str = ""


def evidence_of(task: Task) -> str:
    return str(getattr(task, "evidence", "") or "").strip()


def read_questions(
    path: Path, gold: Path | None, scoring: str, why_unknown: Callable[[str], str | None]
) -> tuple[TaskFile, dict[str, list[Record]]]:
    """The tasks, and each database's knowledge by its name in lower case."""
    questions = [
        (validate(_Question, record, path, line), line) for line, record in read_records(path)
    ]
    golds = read_gold(gold, [each.db_id for each, _ in questions]) if gold else None
    file = TaskFile()
    facts: dict[str, dict[str, int]] = defaultdict(dict)
    seen: Counter[str] = Counter()
    for position, (question, line) in enumerate(questions):
        if problem := why_unknown(question.scoring):
            raise FileError(path, problem, line)
        given = question.question_id.strip().removesuffix(".0") or str(position)
        seen[given] += 1
        known = facts[question.db_id.lower()]
        sql = golds[position] if golds else question.sql
        record = {
            **(question.model_extra or {}),
            # A repeat stays, since it counts in the official scores and takes up a position.
            "instance_id": given if seen[given] == 1 else f"{given}-{seen[given]}",
            "selected_database": question.db_id,
            "query": question.question,
            "sol_sql": [sql] if sql.strip() else [],
            "external_knowledge": [
                known.setdefault(f, len(known)) for f in _facts(question.evidence)
            ],
            "category": "Query",
            "difficulty_tier": question.difficulty.strip().capitalize(),
            "scoring": (question.scoring.strip() or scoring.strip()).lower(),
            "question_id": given,
            "evidence": question.evidence,
        }
        task = validate(Task, record, path, line)
        if task.key in file.tasks:
            raise FileError(
                path, f"the id {task.instance_id} is also that of another question.", line
            )
        file.tasks[task.key], file.records[task.key] = task, record
        if seen[given] > 1:
            file.repeats.append(task.key)
    if file.repeats:
        file.warnings.append(f"Repeated ids were kept under new ones: {some(file.repeats)}.")
    return file, {database: _entries(list(known)) for database, known in facts.items()}


def read_gold(path: Path, databases: list[str]) -> list[str]:
    """One `SQL<TAB>db_id` a line, in the order of the questions, whose `databases` these are."""
    lines = [(n, line) for n, line in enumerate(read_text(path).split("\n"), 1) if line.strip()]
    if len(lines) != len(databases):
        raise FileError(path, f"it has {len(lines):,} lines for {len(databases):,} questions.")
    golds = []
    for (number, line), wanted in zip(lines, databases, strict=True):
        sql, _, database = line.strip().rpartition("\t")
        if database.strip().lower() != wanted.lower():
            raise FileError(path, f"expected SQL, a tab, and then {wanted}.", number)
        golds.append(sql.strip())
    return golds


def _facts(evidence: str) -> list[str]:
    return list(dict.fromkeys(filter(None, (" ".join(f.split()) for f in _FACT.findall(evidence)))))


def _entries(facts: list[str]) -> list[Record]:
    """An entry is looked up by its name, so no two may share one."""
    entries = []
    used: Counter[str] = Counter()
    for number, fact in enumerate(facts):
        subject = _SUBJECT.match(fact)
        name = (
            re.sub(r"""^(['"])([^'"]+)\1$""", r"\2", subject[1] if subject else fact).strip()
            or fact
        )
        name = name if len(name) <= _LONGEST_NAME else name[:_LONGEST_NAME].rstrip() + "…"
        used[name.casefold()] += 1
        repeat = used[name.casefold()]
        entries.append(
            {
                "id": number,
                "knowledge": name if repeat == 1 else f"{name} ({repeat})",
                "description": "",
                "definition": fact,
                "type": "evidence",
                "children_knowledge": -1,
            }
        )
    return entries
