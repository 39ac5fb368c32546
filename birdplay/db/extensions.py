"""Which of PostgreSQL's extensions a dump may use, and what is said of the others."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import psycopg

ALLOWED = frozenset(
    {
        *("btree_gin", "btree_gist", "citext", "cube", "dict_int", "fuzzystrmatch", "hstore"),
        *("intarray", "isn", "lo", "ltree", "moddatetime", "pg_trgm", "pgcrypto", "seg"),
        *("tablefunc", "tcn", "tsm_system_rows", "tsm_system_time", "unaccent", "uuid-ossp"),
    }
)
"""Those that PostgreSQL lets any owner of a database install, and one plain trigger function."""
LEFT_OUT = frozenset(
    {
        *("amcheck", "pageinspect", "pg_buffercache", "pg_freespacemap", "pg_prewarm"),
        *("pg_repack", "pg_stat_statements", "pg_visibility", "pgaudit", "pgrowlocks"),
        *("pgstattuple", "sslinfo"),
    }
)
"""They watch or tune a server, and add nothing to its data. Some would show others' SQL."""
_SCHEMAS = """
SELECT nspname FROM pg_catalog.pg_namespace
WHERE oid IN (SELECT extnamespace FROM pg_catalog.pg_extension) ORDER BY 1
"""
_REACHING_OUT = re.compile(r"\w+_fdw|dblink|adminpack|http|pg_net|plsh|plr|\w*pl\w+u")
_CREATE = re.compile(r'(?i)\bcreate\s+extension\s+(?:if\s+not\s+exists\s+)?"?([\w-]+)')
_ABSENT = re.compile(
    r'extension "(.*)" is not available|permission denied to create extension "(.*)"'
)
_KINDS = "type|function|operator class|text search dictionary"
_PROVIDERS = {
    "citext": "citext",
    "hstore": "hstore",
    "ltree": "ltree",
    "cube": "cube",
    "unaccent": "unaccent",
    "moddatetime": "moddatetime",
    "uuid-ossp": r"uuid_generate_v\w+",
    "pg_trgm": "gin_trgm_ops|gist_trgm_ops|similarity",
    "intarray": r"gin__int_ops|gist__int\w*_ops",
    "tablefunc": "crosstab",
    "pgcrypto": "crypt|gen_salt|digest|gen_random_bytes|gen_random_uuid",
}


def created_by(sql: str) -> list[str]:
    return [name.lower() for name in _CREATE.findall(sql)]


def reaches_out(name: str) -> bool:
    return bool(_REACHING_OUT.fullmatch(name))


def other_schemas(connection: "psycopg.Connection") -> list[str]:
    """They must join the search path. Off it, citext's `=` silently gives way to that of text."""
    names = (name for (name,) in connection.execute(_SCHEMAS))
    return [name for name in names if re.fullmatch(r"(?!public$|pg_catalog$)[\w-]+", name)]


def implied_by(sql: str, error: str) -> tuple[str, str] | None:
    """The extension that the failed `sql` takes for granted, and its schema as it is typed.

    A dump of one table or one schema has no CREATE EXTENSION.
    """
    if method := re.match(r'data type .* no default operator class .* "(gist|gin)"', error):
        return f"btree_{method[1]}", "public"
    for extension, names in _PROVIDERS.items():
        for found in re.finditer(rf'(?i)(?:("?\w+"?)\.)?"?\b({names})\b', sql):
            schema, name = found[1] or "public", found[2].lower()
            bare = schema.strip('"')
            lacking = rf'({_KINDS}) "?(\w+\.)?{name}\b|schema "{bare}" '
            if re.match(lacking, error):
                return extension, schema
    return None


def absent_from(error: str) -> str | None:
    """The extension that the server's error says it lacks, or keeps for superusers."""
    found = _ABSENT.match(error)
    return found[1] or found[2] if found else None


def why_absent(name: str) -> str:
    if reaches_out(name):
        return f"the extension {name} can reach files or the network, so birdplay never allows it."
    if name in ALLOWED:
        return (
            f"the server lacks the extension {name}. The embedded one gets it when a dump first "
            "needs it; one in BIRDPLAY_POSTGRES must have it, marked as trusted."
        )
    return f"birdplay does not offer the extension {name}. It has {', '.join(sorted(ALLOWED))}."
