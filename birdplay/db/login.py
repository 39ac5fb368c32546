"""The role of one sandbox's connection, and the settings with which that connection begins."""

from collections.abc import Callable
from dataclasses import dataclass, field

import psycopg

from birdplay.db import extensions

# The official server's settings, less what makes a result differ from one run to the next.
_SESSION_SETTINGS = {
    "DateStyle": "ISO,MDY",
    "IntervalStyle": "postgres",
    "extra_float_digits": "1",
    "bytea_output": "hex",
    "default_text_search_config": "pg_catalog.english",
    "search_path": '"$user",public',
    "standard_conforming_strings": "on",
    "transform_null_equals": "off",
    "array_nulls": "on",
    "quote_all_identifiers": "off",
    "timezone_abbreviations": "Default",
    "max_parallel_workers_per_gather": "0",
    "synchronize_seqscans": "off",
    "jit": "off",
}
_FORMATS = ("lc_monetary", "lc_numeric", "lc_time")


@dataclass(frozen=True)
class Login:
    """A role that may connect to one database, and acts there as the owner of every table."""

    role: str
    database: str
    time_zone: str
    password: str = field(repr=False)

    def connect(
        self, connect: Callable[..., psycopg.Connection], owner: str, english: str
    ) -> psycopg.Connection:
        options = _SESSION_SETTINGS | dict.fromkeys(_FORMATS, english)
        options |= {"TimeZone": self.time_zone, "role": owner}

        def opened() -> psycopg.Connection:
            given = " ".join(f"-c {name}={value}" for name, value in options.items())
            return connect(
                user=self.role, password=self.password, dbname=self.database, options=given
            )

        connection = opened()
        if not (schemas := extensions.other_schemas(connection)):
            return connection
        # Only what a connection began with outlasts RESET and DISCARD.
        connection.close()
        options["search_path"] += "".join(f',"{schema}"' for schema in schemas)
        return opened()
