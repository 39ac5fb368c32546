"""The files of an export, and what another team's export says."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from birdplay.annotation.draft import Draft, Status
from birdplay.annotation.draft_fields import PREFIXES
from birdplay.grading.rules.registry import why_unknown
from birdplay.tasks import fields, layout
from birdplay.tasks.additions import Additions
from birdplay.tasks.knowledge import KnowledgeEntry
from birdplay.tasks.meanings import key_part
from birdplay.tasks.official_records import official_records
from birdplay.tasks.task_file import TaskFile, TaskIndex, TaskReference, read_tasks, some
from birdplay.tasks.textfiles import Record, jsonl, read_records, validate

DISPUTES_FILE = "disputes.jsonl"
ANNOTATED_FILE = "annotated.jsonl"
NOT_DONE = "The work is not done."
NOT_SETTLED = "The differences are not settled."
BLIND = "The team works blind, and you have not done or skipped it."


class HeldBack(NamedTuple):
    """A task whose edits are not exported."""

    task: str
    database: str
    reason: str


@dataclass
class Export:
    tasks: list[Record] = field(default_factory=list)
    annotated: list[Record] = field(default_factory=list)
    """Which tasks were done and by whom, since one that was done may be unchanged."""
    disputes: list[Record] = field(default_factory=list)
    descriptions: dict[str, bytes] = field(default_factory=dict)
    """The files of knowledge and meanings that have changed, by path."""
    held_back: list[HeldBack] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    as_they_came: set[int] = field(default_factory=set)
    """The positions of the tasks that are still those of an imported file."""

    @property
    def warnings(self) -> list[str]:
        tasks: dict[str, list[str]] = defaultdict(list)
        for each in self.held_back:
            tasks[each.reason].append(each.task)
        held = (
            f"Held back. {why[:-1]}: {some(each)}."
            if why in (NOT_DONE, NOT_SETTLED, BLIND)
            else f"Held back: {some(each)}. {why}"
            for why, each in tasks.items()
        )
        return [*held, *self.notes]

    @property
    def summary(self) -> str:
        tasks, disputes = (len(each) for each in (self.tasks, self.disputes))
        return (
            f"{tasks:,} task{'s' * (tasks != 1)} ({len(self.annotated):,} annotated) "
            f"and {disputes:,} dispute{'s' * (disputes != 1)}"
        )

    def task_file(self) -> bytes:
        """By itself it takes the place of the file that came, so only what was edited differs."""
        pairs = enumerate(zip(self.tasks, official_records(self.tasks), strict=True))
        return jsonl(own if number in self.as_they_came else new for number, (own, new) in pairs)

    @property
    def files(self) -> dict[str, bytes]:
        """What it lays over the dataset's folder."""
        lists = {
            layout.TASKS_FILE: jsonl(official_records(self.tasks)),
            ANNOTATED_FILE: jsonl(self.annotated),
            DISPUTES_FILE: jsonl(self.disputes),
        }
        return {name: each for name, each in lists.items() if each} | self.descriptions


def disputes_beside(path: Path) -> Path:
    return path.with_name(f"{path.stem}.{DISPUTES_FILE}")


def dispute_records(reference: Record, annotator: str, draft: Draft) -> list[Record]:
    return [
        {
            **reference,
            "phase": phase,
            "annotator": annotator,
            "reason": each.reason,
            "sol_sql": each.gold,
            "corrected_sql": each.sql,
        }
        for phase, each in draft.disputes.items()
    ]


def description_files(folder: Path, database: str, additions: Additions) -> dict[str, bytes]:
    """What was not edited keeps its fields and their spelling."""
    own, files = layout.find_database(folder, database, []), {}

    def name(path: Path | None, suffix: str) -> str:
        return path.relative_to(folder).as_posix() if path else f"{database}/{database}{suffix}"

    if additions.knowledge or additions.removed:
        read = (record for _, record in read_records(own.knowledge)) if own.knowledge else ()
        records = {KnowledgeEntry.model_validate(record).id: record for record in read}
        for id_, entry in additions.knowledge.items():
            written = entry.model_dump(mode="json")
            written["children_knowledge"] = list(entry.builds_on) or -1
            for key, value in written.items():
                fields.put(records.setdefault(id_, {}), (key,), value)
        kept = (record for id_, record in records.items() if id_ not in additions.removed)
        files[name(own.knowledge, layout.KNOWLEDGE_SUFFIX)] = jsonl(kept)
    if additions.meanings:
        parts = read_records(own.meanings) if own.meanings else ()
        meanings = {key: meaning for _, record in parts for key, meaning in record.items()}
        spelled = {"|".join(map(key_part, key.split("|"))): key for key in meanings}
        meanings |= {spelled.get(key, key): each for key, each in additions.meanings.items()}
        content = json.dumps(meanings, indent=2, ensure_ascii=False) + "\n"
        files[name(own.meanings, layout.MEANINGS_SUFFIX)] = content.encode()
    return files


class _Dispute(TaskReference):
    phase: Literal[1, 2] = 1
    reason: str
    corrected_sql: str = ""
    annotator: str = ""


@dataclass(frozen=True)
class ReceivedExport:
    """Another team's export. Its tasks are named by their keys."""

    file: TaskFile
    annotated: set[str]
    disputes: dict[str, list[_Dispute]]

    @classmethod
    def read(cls, path: Path) -> "ReceivedExport":
        present = layout.entries(path)
        if not (tasks := layout.find_tasks_file(path) if path.is_dir() else path):
            return cls(TaskFile(), set(), {})
        file = read_tasks(tasks, why_unknown)
        index = TaskIndex(file.tasks.values())
        annotated, disputes = set(), dict[str, list[_Dispute]]()
        if listed := present.get(ANNOTATED_FILE):
            for line, record in read_records(listed):
                task = index.resolve(validate(TaskReference, record, listed, line), listed, line)
                annotated |= {task.key} if task else set()
        if (listed := present.get(DISPUTES_FILE, disputes_beside(tasks))).exists():
            for line, record in read_records(listed):
                dispute = validate(_Dispute, record, listed, line)
                if task := index.resolve(dispute, listed, line):
                    disputes.setdefault(task.key, []).append(dispute)
                else:
                    file.warnings.append(
                        f"{listed.name}, line {line} was left out, since it disputes "
                        f"{dispute.instance_id}, which is not among the tasks."
                    )
        return cls(file, annotated, disputes)

    def draft(self, key: str, ids: dict[int, int]) -> Draft:
        """`ids` gives our knowledge entries for theirs."""
        draft = Draft.of(self.file.records[key])
        labels = (e.but(hides=tuple(ids.get(id_, id_) for id_ in e.hides)) for e in draft.labels)
        changes: Record = {
            name: tuple(ids.get(e, e) if isinstance(e, int) else e for e in getattr(draft, name))
            for name in ("knowledge", "next_knowledge")
        }
        for phase, prefix in PREFIXES.items():
            if found := [each for each in self.disputes.get(key, ()) if each.phase == phase]:
                reason, sql = _as_one(found)
                changes |= {f"{prefix}dispute_reason": reason, f"{prefix}dispute_sql": sql}
        return draft.but(**changes, labels=tuple(labels), status=Status.DONE)


def _as_one(disputes: list[_Dispute]) -> tuple[str, str]:
    """A team's file becomes one annotator's work, so the reason holds all that the others said."""
    sql = next((each.corrected_sql for each in disputes if each.corrected_sql.strip()), "")
    if len(disputes) == 1:
        return disputes[0].reason, sql
    said = (
        f"{each.annotator}{': ' * bool(each.annotator)}{each.reason}"
        + f"\n{each.corrected_sql}" * (each.corrected_sql not in ("", sql))
        for each in disputes
    )
    return "\n\n".join(said), sql
