"""The statements that changed a private copy, and what can be told from them alone."""

import re
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

_CONTROL = re.compile(r"(?i)(begin|start|commit|end|rollback|abort|savepoint|release)\b")
_COMMITTING = re.compile(r"(?i)(commit|end)\b")
_UNDOING = re.compile(r"(?i)(rollback|abort)\b")
_SAVEPOINT = re.compile(r"(?i)\bto\b")
_SETTING = re.compile(r"(?i)(set|reset|pragma|prepare|deallocate|discard|select\s+set_config)\b")


class Transaction(StrEnum):
    NONE = ""
    OPEN = "open"
    FAILED = "failed"
    """After an error, PostgreSQL takes nothing but a rollback."""


class Change(NamedTuple):
    sql: str
    failed: bool = False
    """Even so it may have used up a sequence's numbers, or on SQLite have kept some rows."""
    transaction: Transaction = Transaction.NONE
    """What it left behind."""
    volatile: bool = False
    """Whether running it again may write other values."""

    @property
    def is_control(self) -> bool:
        return bool(_CONTROL.match(self.sql))

    @property
    def is_setting(self) -> bool:
        """Whether it changed the connection, and not the database."""
        return bool(_SETTING.match(self.sql))

    @property
    def rolls_back(self) -> bool:
        """The whole transaction, and not just to a savepoint."""
        return bool(_UNDOING.match(self.sql)) and not _SAVEPOINT.search(self.sql)


def transaction_after(changes: Sequence[Change]) -> Transaction:
    return changes[-1].transaction if changes else Transaction.NONE


def has_written(changes: Sequence[Change]) -> bool:
    """Whether any may have changed the database, and has not been rolled back."""
    committed = pending = False
    before = Transaction.NONE
    for change in changes:
        pending |= not (change.failed or change.is_control or change.is_setting)
        chained = _COMMITTING.match(change.sql) and not change.failed
        ended = chained or change.transaction is Transaction.NONE
        if change.rolls_back or (ended and (change.failed or before is Transaction.FAILED)):
            pending = False
        elif ended:
            committed, pending = committed or pending, False
        before = change.transaction
    return committed or pending
