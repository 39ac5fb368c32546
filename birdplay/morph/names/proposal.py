"""Propose a new name for each table and column, and check those that a person has typed."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, groupby

from sqlglot import Dialect as SqlglotDialect

from birdplay.db import catalog
from birdplay.db.result import Limits
from birdplay.errors import InputError, ModelReplyError
from birdplay.llm.replies import Reply, UnusableReplyError
from birdplay.morph.names.words import abbreviations, naturalness, words_of
from birdplay.morph.prompts import prompt
from birdplay.morph.records import Naturalness, Rename
from birdplay.morph.source import Progress, Source, own_tables
from birdplay.parallel import for_each
from birdplay.tasks.dataset import Database, Dialect
from birdplay.tasks.lineage import RULES
from birdplay.tasks.task_file import some

PERSON = "person"
_PLAIN = re.compile(r"(?!pg_|sqlite_)[a-z_][a-z0-9_]{0,62}")
_HIDDEN_COLUMNS = {"rowid", "oid", "_rowid_", "ctid", "xmin", "xmax", "cmin", "cmax", "tableoid"}
_TRIGGER_WORDS = {"new", "old", "excluded", "found"}
_NAMES_A_CALL = 40
_KEYWORDS = "SELECT word FROM pg_get_keywords()"
# What a table's name must not be, though it is no table.
_TAKEN = {
    Dialect.POSTGRES: "SELECT relname FROM pg_class UNION SELECT typname FROM pg_type",
    Dialect.SQLITE: "SELECT name FROM sqlite_master",
}
# The engine cannot rename these one by one.
_FIXED = {
    Dialect.POSTGRES: """SELECT c.relname FROM pg_class c JOIN pg_inherits i
        ON c.oid IN (i.inhrelid, i.inhparent) WHERE c.relkind = 'r' AND NOT c.relispartition""",
    Dialect.SQLITE: """SELECT t.name FROM sqlite_master t JOIN sqlite_master v
        ON v.sql LIKE 'CREATE VIRTUAL%' AND (t.name = v.name OR t.name GLOB v.name || '_*')""",
}


class Naming:
    """The names of a dataset's databases, and the new names that they may take."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._keywords = _HIDDEN_COLUMNS | _TRIGGER_WORDS
        for dialect in Dialect:
            known = SqlglotDialect.get_or_raise(dialect.value).tokenizer_class.KEYWORDS
            self._keywords |= {word.lower() for word in known}
        self._taken: dict[str, set[str]] = {}
        self.unchanged: list[Rename] = []
        for database in source.databases:
            self._taken[database.name] = self._names(database, _TAKEN[database.dialect])
            if database.dialect is Dialect.POSTGRES:
                self._keywords |= self._names(database, _KEYWORDS)
            fixed = self._names(database, _FIXED[database.dialect])
            for table in own_tables(database, source.tables(database)):
                if table.name.lower() not in fixed:
                    self.unchanged += _names_of(database, table)

    def propose(self, seed: int, on_progress: Progress = None) -> list[Rename]:
        """One name gets one abbreviation wherever it stands, so that `USING` still holds."""
        wanted = [each for each in self.unchanged if _is_worth_renaming(each)]
        offered = self._by_model(wanted, on_progress) if self._source.client else {}
        # A word of any task could be an alias, which the new name would then capture.
        said = (task.model_dump_json().replace("\\n", " ") for task in self._source.tasks)
        used = {word for text in said for word in re.findall(r"\w+", text.lower())}
        used.update(*self._taken.values(), (each.old.lower() for each in self.unchanged))
        chosen: dict[tuple[str, int], dict[str, str]] = {}
        # Namesakes, such as `"Users"` and `users`, must not end up with one name.
        seen: Counter[tuple[str, ...]] = Counter()
        renamed = {}
        for each in wanted:
            old = each.old.lower()
            seen[place := (*self._namespace(each), old)] += 1
            if (key := (old, seen[place])) not in chosen:
                tries = chain([offered.get(old, "")], abbreviations(each.old, seed))
                new = next(name for name in tries if name not in used and not self._flaw(name))
                used.add(new)
                by = self._source.model if new == offered.get(old) else RULES
                chosen[key] = {"new": new, "by": by}
            renamed[each] = each.model_copy(update=chosen[key])
        return [renamed.get(each, each) for each in self.unchanged]

    def edited(self, renames: Sequence[Rename], typed: Mapping[str, str]) -> list[Rename]:
        """`typed` has new names by place. A blank one keeps the old name."""
        wanted = {place.strip().lower(): name.strip() for place, name in typed.items()}
        if unknown := wanted.keys() - {each.place.lower() for each in renames}:
            raise InputError(
                f"There is nothing to rename at {some(sorted(unknown))}. "
                "A place is database.table, or database.table.column."
            )

        def changed(each: Rename) -> Rename:
            name = wanted.get(each.place.lower(), each.new).lower()
            name = each.old if name in ("", each.old.lower()) else name
            return each if name == each.new else each.model_copy(update={"new": name, "by": PERSON})

        return list(map(changed, renames))

    def problems(self, renames: Sequence[Rename]) -> Iterator[str]:
        if [(r.place, r.old) for r in renames] != [(r.place, r.old) for r in self.unchanged]:
            yield "These names were proposed for other databases. Propose them again."
            return
        holders = {(*self._namespace(each), each.old.lower()): each for each in renames}
        for each in (each for each in renames if each.changes):
            other = holders.setdefault((*self._namespace(each), each.new), each)
            if flaw := self._flaw(each.new):
                yield f"{each.place}: “{each.new}” {flaw}."
            elif other is not each:
                yield f"{each.place}: “{each.new}” is or was the name of {other.place}."
            elif not each.column and each.new in self._taken[each.database]:
                yield f"{each.place}: “{each.new}” names a view, an index or a type."

    def _namespace(self, rename: Rename) -> tuple[str, str]:
        """Where no two names may be the same. Several databases may share one dump."""
        database = self._source.dataset.database(rename.database)
        shared = database.dumps_digest if database.own_tables else database.name
        return shared, rename.table if rename.column else ""

    def _flaw(self, name: str) -> str | None:
        if not _PLAIN.fullmatch(name):
            return (
                "is not up to 63 letters a to z, digits and underscores, "
                "or begins with a digit, pg_ or sqlite_"
            )
        return "is a keyword" if name in self._keywords or catalog.typed(name) != name else None

    def _names(self, database: Database, query: str) -> set[str]:
        with self._source.runtime.sandboxes.open(database) as snapshot:
            rows = snapshot.run([query], Limits(seconds=60, rows=1_000_000)).rows
        return {str(name).lower() for (name,) in rows}

    def _by_model(self, wanted: Iterable[Rename], on_progress: Progress) -> dict[str, str]:
        calls = []
        for (_, table), group in groupby(wanted, lambda each: (each.database, each.table)):
            names = list(dict.fromkeys(each.old for each in group))
            calls += [
                (table, names[n : n + _NAMES_A_CALL]) for n in range(0, len(names), _NAMES_A_CALL)
            ]
        replies = for_each(
            calls, lambda call, _: self._call(*call), on_progress, self._source.cancel
        )
        return {old: new for reply in reversed(replies) for old, new in reply.items()}

    def _call(self, table: str, names: list[str]) -> dict[str, str]:
        def read(reply: Reply) -> dict[str, str]:
            for found in reply.objects():
                given = {
                    k.lower(): v.strip().lower() for k, v in found.items() if isinstance(v, str)
                }
                if known := {n.lower(): given[n.lower()] for n in names if n.lower() in given}:
                    return known
            raise UnusableReplyError(
                "Reply with one JSON object, from each name to its short form."
            )

        text = prompt("names", table=table, names=json.dumps(names, ensure_ascii=False))
        with suppress(ModelReplyError):
            return self._source.ask(text, read)
        return {}


def _names_of(database: Database, table: catalog.Table) -> Iterator[Rename]:
    for column, old in [("", table.name), *((each.name, each.name) for each in table.columns)]:
        yield Rename(
            database=database.name,
            table=table.sql_name,
            column=column,
            old=old,
            new=old,
            naturalness=naturalness(old),
        )


def _is_worth_renaming(rename: Rename) -> bool:
    """An opaque name stays, as in SQLMorph, and one such as `id` cannot be made shorter."""
    shortens = any(
        not w.isdigit() and (len(w) > 2 or not w.isascii()) for w in words_of(rename.old)
    )
    return shortens and rename.naturalness is not Naturalness.LEAST
