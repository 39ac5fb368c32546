"""Read a plain-text dump as the commands worth running. psql is never involved."""

import codecs
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from birdplay.db import extensions, lexer
from birdplay.errors import FileError
from birdplay.settings import MAX_DUMP_BYTES
from birdplay.tasks.textfiles import decode, encoding_warnings, read_bytes

# Owners, rights, databases and transactions are ours to manage, and the text is already decoded.
_IGNORED = re.compile(
    r"""
      \\(?:restrict|unrestrict|connect|c|set|unset|q?echo|warn|encoding|timing|pset)\b
    | (?:grant|revoke|begin|commit|end|start\ transaction)\b
    | (?:create|alter|drop|comment\ on)\ (?:database|role|user|tablespace)\b
    | (?:create|alter|drop|comment\ on)\ (?:policy|publication|subscription|event\ trigger)\b
    | alter\ table\ .*\ row\ level\ security$ | security\ label\b
    | comment\ on\ extension\b | alter\ default\ privileges\b
    | alter\ .*\ owner\ to\ (?:\S+|"[^"]*")$
    | alter\ table\ .*\ (?:dis|en)able\ trigger\ all$
    | create\ (?:or\ replace\ )?(?:trusted\ )?(?:procedural\ )?language\ '?plpgsql\b
    | create\ schema\ "?public"?$
    | (?:re)?set\ (?:session\ |local\ )?(?:authorization|role|default_tablespace)\b
    | (?:re)?set\ (?:session\ |local\ )?(?:"?client_encoding|names)\b
    """,
    re.VERBOSE,
)
_SETS_ENCODING = re.compile(r"(?i)select\s+(?:pg_catalog\.)?set_config\s*\(\s*'client_encoding'")
_CLEARING = re.compile(r"drop\b|alter table .* drop (?:constraint|default)\b")
_SETTING = re.compile(r"(?:re)?set\b|select (?:pg_catalog \. )?set_config\b")
_MAY_CREATE = re.compile(r"(?i)(create\s+extension|do)\b")
_COPY = re.compile(r"copy .* from stdin\b")
_COPY_END = re.compile(r"\n\\\.[ \t]*$", re.MULTILINE)
_DECLARED_ENCODING = re.compile(
    rb"""(?imx) (?:^|;) [ \t]*
    (?: set \s+ (?:session \s+)? (?: client_encoding \s* (?:=|to\b) | names\b ) | \\encoding\b
      | select \s+ (?:pg_catalog\.)? set_config \s* \( \s* 'client_encoding' \s* , )
    \s* ['"]? ([\w-]+) ['"]? \s* (?:[;,]|$)"""
)
_HEAD_BYTES = 1 << 16
# PostgreSQL's names that Python lacks, or takes for something narrower.
_CODECS = {"unicode": "utf-8", "koi8r": "koi8-r", "koi8u": "koi8-u", "sjis": "cp932"}


@dataclass(frozen=True)
class Command:
    text: str
    line: int
    is_setting: bool
    is_shareable: bool
    """Whether several tables' files may each hold this definition: a type, say."""
    data: str | None = None
    """The rows of a COPY."""

    @property
    def extensions(self) -> list[str]:
        """Those that it creates, itself or in a DO block."""
        return extensions.created_by(self.text) if _MAY_CREATE.match(self.text) else []


def read_dump(path: Path) -> Iterator[Command]:
    saved = read_bytes(path, MAX_DUMP_BYTES)
    text = decode(saved, path, _declared_encoding(saved))
    del saved
    position, line = 0, 1
    created = False
    while statement := lexer.next_statement(text, position):
        line += text.count("\n", position, statement.start)
        position, outline, data = statement.end, statement.outline, None
        if _COPY.match(outline):
            data, position = _copy_data(text, statement, path, line)
        # The database starts empty, so a file's opening DROPs could only hit another file's work.
        skip = bool(_IGNORED.match(outline) or (not created and _CLEARING.match(outline)))
        if outline.startswith("create extension"):
            skip = skip or not extensions.LEFT_OUT.isdisjoint(extensions.created_by(outline))
        if not skip and not _SETS_ENCODING.match(statement.text):
            if outline.startswith("\\"):
                problem = f"the psql command {statement.text.split()[0]} is not run in a dump."
                raise FileError(path, problem, line)
            if outline.startswith("rollback"):
                raise FileError(
                    path, "a dump is loaded without transactions, so it cannot roll back.", line
                )
            created = created or outline.startswith("create")
            shareable = re.match("create (type|domain|schema|extension|function) ", outline)
            yield Command(
                statement.text, line, bool(_SETTING.match(outline)), bool(shareable), data
            )
        line += text.count("\n", statement.start, position)


def dump_warnings(paths: Sequence[Path]) -> Iterator[str]:
    """Where the database will not be what its dumps had in mind."""
    databases = set()
    for path in paths:
        data = read_bytes(path, MAX_DUMP_BYTES)
        if b"-- PostgreSQL database dump" in data[:200] and b"database dump complete" not in data:
            yield f"{path.name} lacks pg_dump's closing line. Is it cut short?"
        if not _declared_encoding(data):
            yield from encoding_warnings(path, data)
        if re.search(rb"\nALTER DATABASE \S+ SET search_path", data):
            yield "its own search_path is not carried over, so name each table's schema."
        created = b" ".join(re.findall(rb"\nCREATE EXTENSION .*", data)).decode(errors="replace")
        for name in sorted(extensions.LEFT_OUT.intersection(extensions.created_by(created))):
            yield f"the extension {name} was left out: it looks after a server, and holds no data."
        databases |= set(re.findall(rb"\nCREATE DATABASE ([^\s;]+)", data))
    if len(databases) > 1:
        yield f"the dumps create {len(databases)} databases, which were merged into this one."


def _declared_encoding(data: bytes) -> str | None:
    """None for SQL_ASCII, by which PostgreSQL says that it does not know."""
    found = _DECLARED_ENCODING.search(data, 0, _HEAD_BYTES)
    # An editor that wrote a byte-order mark has changed the encoding since it was declared.
    if not found or data.startswith(codecs.BOM_UTF8):
        return None
    name = re.sub(r"^win(?=\d)", "cp", found[1].decode().lower())
    name = _CODECS.get(name, name)
    try:
        "".encode(name)
    except LookupError:
        return None
    return name


def _copy_data(text: str, statement: lexer.Statement, path: Path, line: int) -> tuple[str, int]:
    start = text.find("\n", statement.end) + 1
    end = _COPY_END.search(text, start - 1) if start else None
    if end is None:
        raise FileError(path, "the rows of this COPY never end. Is the file cut short?", line)
    data = text[start : end.start() + 1]
    # With one column a blank line is a row, and in CSV it may be inside a value.
    if "\t" in data and statement.outline.endswith("stdin") and "\n\n" in "\n" + data:
        data = re.sub(r"(?m)^\n", "", data)
    return data, end.end()
