"""Spell text that is not UTF-8, as SQLite may hold, so that what differed still differs.

Its encoding cannot be known, and a right guess could make it equal to other text that is UTF-8.
SQLite's own process imports this module, so it uses the standard library alone.
"""

import re
import sqlite3

MARK = re.compile("⟨(?:00|[89A-F][0-9A-F])⟩")
"""Stands for one byte. PostgreSQL needs one for a NUL too."""
_MARK_BYTES = re.compile(MARK.pattern.encode())
# The bytes that are no UTF-8, and the start of whatever would be mistaken for a mark.
_UNSPELLABLE = re.compile(f"[\udc80-\udcff]|(?={MARK.pattern})⟨")


def spelled(data: bytes) -> str:
    """Latin-1's `José` becomes `Jos⟨E9⟩`. No two texts get the same spelling."""
    text = data.decode(errors="surrogateescape")
    return text if text.isascii() else _UNSPELLABLE.sub(lambda found: marks(found[0]), text)


def dropped(text: str) -> str:
    """A spelling without the bytes that are no UTF-8: `Jos⟨E9⟩` becomes `Jos`."""
    if text.isascii():
        return text
    data = _MARK_BYTES.sub(lambda found: bytes.fromhex(found[0].decode()[1:-1]), text.encode())
    return data.decode(errors="ignore")


def marks(text: str) -> str:
    return "".join(f"⟨{byte:02X}⟩" for byte in text.encode(errors="surrogateescape"))


def unnameable(connection: sqlite3.Connection) -> str | None:
    """A table or column whose own name is not UTF-8, so that no SQL could name it.

    The connection's `text_factory` must be `spelled`.
    """
    query = (
        "SELECT m.name || '.' || c.name FROM sqlite_master m, pragma_table_info(m.name) c "
        "WHERE m.type = 'table' AND m.rootpage"
    )
    return next((name for (name,) in connection.execute(query) if MARK.search(name)), None)
