"""Dump the databases of a running server. It is only read."""

import os
from collections.abc import Collection
from pathlib import Path

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from birdplay.errors import InputError
from birdplay.importing.unpacking import Scratch, run_client
from birdplay.tasks import layout

_DATABASES = r"""
SELECT datname FROM pg_database
WHERE datallowconn AND datname <> 'template1' AND datname !~ '^birdplay_[0-9a-f]{10}_'
  AND has_database_privilege(oid, 'CONNECT') ORDER BY datname
"""
_HAS_TABLES = """
SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname NOT IN ('pg_catalog', 'information_schema'))
"""
_SKIPPED = ("--no-publications", "--no-subscriptions", "--no-security-labels", "--no-tablespaces")


def dump_server(dsn: str, wanted: Collection[str], scratch: Scratch) -> dict[str, Path]:
    """A dump for each database, by its name without `_template`.

    With none `wanted`, that is the one that the address names if it has tables, and else all.
    """
    try:
        given = {name: str(value) for name, value in conninfo_to_dict(dsn).items()}
    except psycopg.ProgrammingError:
        # libpq's own message would quote the password.
        example = "postgresql://user:password@localhost:5432/postgres"
        raise InputError(
            f"The server's address must be a connection string like {example}."
        ) from None
    named = given.pop("dbname", "")
    given.setdefault("connect_timeout", "10")
    try:
        found = _choose(given, named, {name.lower() for name in wanted})
    except psycopg.Error as error:
        raise InputError(f"The server cannot be read: {error}") from None
    if not found:
        raise InputError(
            f"The server has no database {'of these tasks' if wanted else 'with tables'}."
        )
    # Any account can read a program's arguments, but not its environment.
    password = given.pop("password", None)
    environment = os.environ | ({"PGPASSWORD": password} if password else {})
    dumps = {}
    for name, database in found.items():
        dumps[name] = scratch.place("server.sql", f"The dump of {database}")
        address = f"--dbname={make_conninfo(**given, dbname=database)}"
        options = [
            *_SKIPPED,
            "--no-password",
            "--encoding=UTF8",
            "--lock-wait-timeout=60s",
            address,
        ]
        run_client("pg_dump", options, dumps[name], f"The database {database}", environment)
    return dumps


def _choose(server: dict[str, str], named: str, wanted: set[str]) -> dict[str, str]:
    def ask(database: str, query: str) -> list[tuple[object, ...]]:
        with psycopg.connect(make_conninfo(**server, dbname=database)) as connection:
            connection.read_only = True
            return connection.execute(query.encode()).fetchall()

    if named and not wanted and ask(named, _HAS_TABLES)[0][0]:
        return {named.removesuffix(layout.TEMPLATE_SUFFIX): named}
    # The official containers have a working copy beside each template, which sorts after it.
    names = (str(name) for (name,) in ask(named or "postgres", _DATABASES))
    found = {name.removesuffix(layout.TEMPLATE_SUFFIX): name for name in names}
    if wanted:
        return {name: each for name, each in found.items() if name.lower() in wanted}
    return {name: each for name, each in found.items() if ask(each, _HAS_TABLES)[0][0]}
