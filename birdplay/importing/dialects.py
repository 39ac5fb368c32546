"""Tell which database system wrote a dump, and refuse those that birdplay cannot run."""

import re
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from birdplay.errors import FileError
from birdplay.importing.unpacking import head, is_zip
from birdplay.tasks.dataset import Dialect
from birdplay.tasks.textfiles import encoding_of

_SEARCHED_BYTES = 1 << 20
_TELLING_BYTES = 1 << 12


class _Foreign(NamedTuple):
    name: str
    converter: str


_MYSQL = _Foreign("MySQL or MariaDB", "pgloader")
_SQL_SERVER = _Foreign("Microsoft SQL Server", "pgloader")
_ORACLE = _Foreign("Oracle", "Ora2Pg")

# What stands in a comment, a string or a quoted name says nothing of the dialect.
_NOT_CODE = re.compile(
    r"""(?sx) --[^\n]* | (?<![^\n])\#[ \n][^\n]* | /\*.*?(?:\*/|\Z)
    | (?<!\w)[eE]'(?>[^'\\]++|\\.|'')*+'? | '[^']*+'? | "[^"]*+"? | `[^`]*+`?
    | (?<![\w$])(?<!(?i:delimiter)\ )(\$(?:[^\W\d]\w*)?\$).*?(?:\1|\Z)
    """
)
_START = r"(?:\A|;)\s*"
# How Python's iterdump and DB Browser begin.
_EXPORT = r"\A\s*begin\ transaction;\s*(?:drop\ table[^;]*;\s*)?create\ table\ "
# The first of these in a script decides: past it, the quotes may follow other rules.
_SIGNS: dict[Dialect | _Foreign, str] = {
    Dialect.POSTGRES: rf"""
          {_START} (?: copy\s[^;]*?\sfrom\s+stdin | create\s+extension | \\(?:restrict|connect)
                     | set\s+(?:statement_timeout|client_encoding|search_path) )\b
        | \bpg_catalog\. | \$\$""",
    Dialect.SQLITE: rf"""
          {_START} pragma\s+\w | \b(?:primary\s+key|asc|desc)\s+autoincrement\b
        | (?:""|``|\])\s+autoincrement\s*\) | \bwithout\s+rowid\s*[;,]
        | \b(?:from|into|table)\s+sqlite_(?:sequence|master|schema)\b
        | {_START} (?:create\s+virtual\s+table | insert\s+or\s+(?:replace|ignore))\b
        | {_EXPORT} (?:if\ not\ exists\ )?
          (?: `` | ""\ \(\n\t""\t | [^;]*;\s*(?:create\ [^;]*;\s*)*insert\ into\ ""\ values\( )""",
    _MYSQL: rf"""
          \)\s*engine\s*=\s*(?:innodb|myisam|aria|memory)\b | \bdefault\s+charset\s*=
        | (?:\bnull|\bkey|int|\binteger|\bunsigned|\d\))\s+auto_increment\b
        | \b(?:tiny|small|medium|big)?int\s*\(\d+\)\s+(?:unsigned|not\s+null|default)\b
        | {_START} (?:lock\s+tables\s+[\w`"]+\s+write | set\s+(?:foreign_key_checks|sql_mode)\s*=
                     | delimiter\s | insert\s+ignore\s+into\b )""",
    _SQL_SERVER: r"""
          ;\s*^[ \t]*go[ \t]*$ | \[dbo\]\s*\. | \bn?varchar\]?\s*\(max\)
        | \bidentity\s*\(\s*\d+\s*,\s*\d+\s*\) | \bint\s+identity\b
        | \bset\s+(?:ansi_nulls|nocount|quoted_identifier|identity_insert\s+\S+)\s+on\b
        | \bprimary\s+key\s+(?:non)?clustered\b""",
    _ORACLE: r"\bn?varchar2\s*\(\s*\d | \bset\s+define\s+off\b | ^rem\s+inserting\s+into\b",
}
# These count only where there is no other sign, and in this order.
_HINTS: dict[Dialect | _Foreign, str] = {
    _SQL_SERVER: r"""
        \n[ \t]*go[ \t]*\n\s*(?:create|insert|alter|use|drop|if)\b
        | [(,]\s*(?:\w+|\[[^\]]+\])\s+\[?(?:datetime2|uniqueidentifier)\b""",
    _MYSQL: rf"""
        `` | {_START} use\s+\w+\s*;
        | [(,]\s*\w+\s+(?:(?:tiny|small|medium|big)?int\s+unsigned\b | enum\s*\(\s*'')""",
    Dialect.POSTGRES: r":: | \b(?:(?:big)?serial|timestamptz|as\s+identity)\b",
    Dialect.SQLITE: rf"""
        {_START} create\s+table\s+(?:if\s+not\s+exists\s+)?\[
        | {_EXPORT} if\ not\ exists\ (?s:.*) \ninsert\ into\ ""\ """,
}
_BINARY = {
    _SQL_SERVER: re.compile(rb"TAPE\0|MSSQLBAK|\x01\x0f\0\0[\0\x08]\x02\0\0"),
    _ORACLE: re.compile(rb'(?s)\x03..[A-Z]?EXPORT:V\d|(?=.{0,19}\0).*"\."SYS_EXPORT_'),
}


def dialect_of(path: Path, *, sqlite_chosen: bool = False) -> Dialect | None:
    """None for SQL that either could have written. Another system's dump raises `FileError`."""
    refuse_foreign_backup(path)
    start = head(path, _SEARCHED_BYTES)
    text = re.sub(r"\r\n?", "\n", start.decode(encoding_of(start[:_TELLING_BYTES]), "replace"))
    if re.match(r"--\n-- PostgreSQL database (cluster )?dump\n", text):
        return Dialect.POSTGRES
    code = _NOT_CODE.sub(_emptied, text)
    signs = ((re.search(f"(?imx){sign}", code), system) for system, sign in _SIGNS.items())
    found = [(match.start(), system) for match, system in signs if match]
    if not found and not sqlite_chosen:
        found = [(0, system) for system, hint in _HINTS.items() if re.search(f"(?ix){hint}", code)]
    system = min(found, key=lambda each: each[0])[1] if found else None
    if isinstance(system, _Foreign):
        raise _refusal(path, "a dump", system)
    return system


def refuse_foreign_backup(path: Path) -> None:
    start = head(path)
    for system, mark in _BINARY.items():
        if mark.match(start):
            raise _refusal(path, "a backup", system)
    if is_zip(path):
        with suppress(zipfile.BadZipFile, ValueError), zipfile.ZipFile(path) as archive:
            if {"model.xml", "Origin.xml"} <= set(archive.namelist()):
                raise _refusal(path, "an export", _SQL_SERVER)


def _emptied(quoted: re.Match[str]) -> str:
    mark = quoted[0].lstrip("eE")[0]
    return mark * 2 if mark in "'\"`$" else " "


def _refusal(path: Path, what: str, system: _Foreign) -> FileError:
    return FileError(
        path,
        f"this is {what} from {system.name}, and birdplay runs only PostgreSQL and SQLite. "
        f"Open the database in {system.name}, save each table as a CSV file with a header row, "
        "and import those files together. Or, to keep its types and keys, copy it from there into "
        f"PostgreSQL with {system.converter}, and import what pg_dump writes of that.",
    )
