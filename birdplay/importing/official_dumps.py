"""Lay a database's dumps out as the official init scripts load them.

They give psql only the `<table>.sql` files of a fixed list, once each and in a fixed order, and go
on after errors. Dumps that are those files stay as they are. Any other database goes whole into the
first of them, where no order can go wrong, and the rest only say so. If it had to be dumped anew
for that, its own dumps go along, because sessions and runs know a database by their digest.
"""

import codecs
import re
import shlex
import shutil
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from birdplay.importing.unpacking import Scratch, head
from birdplay.tasks import layout
from birdplay.tasks.dataset import Database, digest_files

if TYPE_CHECKING:
    from birdplay.db.sandboxes import Sandboxes

LOAD_SCRIPT = "load_databases.sh"
PLACEHOLDER = b"-- This table and its rows are in the one large file of this folder.\n"
_ORIGINALS = "original_dumps"
_DUMP_SECONDS = 3600
_CHUNK = 1 << 22
_TABLE = re.compile(r'(?im)^CREATE TABLE (?:"?\w+"?\.)?"?(\w[\w -]*?)"?\s*\(')
# What birdplay skips or mends in a dump, and what psql would act on.
_NOT_FOR_PSQL = re.compile(
    rb"""(?ix) \r | \0 | [\n;] [ \t]* (?:
        \\ (?: c | connect | set | q?echo | warn | encoding | pset ) \s
      | (?: create | alter | drop ) \s+ (?: database | role | user | tablespace ) \b
      | begin \s* (?: ; | transaction | work ) | start \s+ transaction
      | set \s+ (?: session \s+ )? (?: role | authorization ) \b
      | set \s+ (?: client_encoding \s* (?:=|to) | names ) \s*+ (?! ['"]? (?: utf | unicode ) )
    )"""
)


class Dumps:
    """For one export. The server is asked for only if a database has to be dumped anew."""

    def __init__(self, scratch: Scratch, sandboxes: Callable[[], "Sandboxes"]) -> None:
        self._scratch = scratch
        self._sandboxes = sandboxes
        self._whole: dict[tuple[str, str], Path] = {}
        self.originals: dict[str, Path] = {}
        """The dumps of the databases that were dumped anew, by their paths in the export."""

    def of(self, database: Database) -> dict[str, Path | bytes]:
        """Each file by its name without `.sql`, in the order of loading."""
        own = {path.stem.lower(): path for path in database.dumps}
        listed = _official_tables().get(database.name.lower())
        # Versions of the scripts differ in letter case, and the download has that of its own.
        names = [own[n.lower()].stem if n.lower() in own else n for n in listed or ()]
        if own.keys() == {name.lower() for name in names} and all(map(_suits_psql, own.values())):
            return {name: own[name.lower()] for name in names}
        first, *others = names or _tables_of(database)
        return {first: self.whole(database)} | dict.fromkeys(others, PLACEHOLDER)

    def whole(self, database: Database) -> Path:
        """One file, of which psql makes the database."""
        key = database.dumps_digest, database.time_zone  # Mini-Dev's databases share one dump.
        if key not in self._whole:
            alone = len(database.dumps) == 1 and _suits_psql(database.dumps[0])
            self._whole[key] = database.dumps[0] if alone else self._dumped(database)
        return self._whole[key]

    def _dumped(self, database: Database) -> Path:
        archive = self._scratch.place("database.dump", f"The dump of {database.name}")
        sandboxes = self._sandboxes()
        with sandboxes.open(database) as snapshot:
            copy = snapshot.new_copy()
            try:
                copy.save(archive, _DUMP_SECONDS)
            finally:
                copy.drop()
        with self._scratch.plain_dump(archive).open("rb") as plain, archive.open("wb") as file:
            # The official server is PostgreSQL 14, which lacks this setting.
            file.write(plain.read(4096).replace(b"SET transaction_timeout = 0;\n", b""))
            shutil.copyfileobj(plain, file)
        self.originals |= {f"{_originals_of(archive)}/{e.name}": e for e in database.dumps}
        return archive


def load_script(databases: Iterable[tuple[Database, Iterable[str]]]) -> bytes:
    """For each database and its files. The official scripts know no other databases than theirs."""
    lines = (shlex.join([each.name, each.time_zone, *names]) for each, names in databases)
    start = Path(__file__).with_name(LOAD_SCRIPT).read_text("utf-8")
    return "".join([start, *(f'  "$step" {line}\n' for line in lines), "done\n"]).encode()


def before_export(dumps: tuple[Path, ...]) -> tuple[Path, ...]:
    """An export comes back with the dumps that it had, unless somebody has edited it."""
    dumps = tuple(each for each in dumps if each.is_dir() or head(each) != PLACEHOLDER)
    if len(dumps) == 1 and dumps[0].is_file():
        export = dumps[0].parent.parent.parent
        if (export / _ORIGINALS).is_dir():
            return layout.dumps_in(export / _originals_of(dumps[0])) or dumps
    return dumps


def _originals_of(dump: Path) -> str:
    return f"{_ORIGINALS}/{digest_files([dump])[:16]}"


@cache
def _official_tables() -> dict[str, list[str]]:
    """The lists of Lite's and Full's scripts, by database."""
    lines = Path(__file__).with_suffix(".txt").read_text("utf-8").splitlines()
    return {name: tables for name, *tables in map(str.split, lines)}


def _tables_of(database: Database) -> list[str]:
    """Their names will be files on any system, and words in a script's list."""
    names = (name.replace(" ", "_")[:60] for name in _TABLE.findall(database.schema_text))
    return list({name.lower(): name for name in names}.values()) or [database.name]


def _suits_psql(dump: Path) -> bool:
    """Whether psql makes the same database of it as birdplay did."""
    decoder, before = codecs.getincrementaldecoder("utf-8")(), b"\n"
    with dump.open("rb") as file:
        try:
            while chunk := file.read(_CHUNK):
                decoder.decode(chunk)
                if _NOT_FOR_PSQL.search(before + chunk) or chunk.startswith(codecs.BOM_UTF8):
                    return False
                before = chunk[-100:]
        except UnicodeDecodeError:
            return False
    return True
