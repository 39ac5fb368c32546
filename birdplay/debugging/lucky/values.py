"""Values that a column could hold, in its own type and spelling: near a constant, or new."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from enum import Enum, auto

from birdplay.db.values import BytesText, NumberText
from birdplay.debugging.lucky.clues import Constant
from birdplay.debugging.lucky.fields import Field
from birdplay.debugging.lucky.rows import NUMBER, Cell

_MOMENT = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d)(?:[ T](\d\d)(?::(\d\d)(?::(\d\d))?)?)?)?)?")
_STORED_MOMENT = re.compile(r"\d{4}-\d\d-\d\d(?:([ T])\d\d:\d\d(:\d\d)?(.*))?")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_SIZE = re.compile(r"\((\d+)(?:, *(\d+))?\)")
_WILDCARDS = re.compile(r"\.[*+]|[%*^$]")
_TRUTHS = (("t", "f"), ("true", "false"))
EPOCH, _DAY = datetime(2000, 1, 1), 86_400


class Kind(Enum):
    NUMBER = auto()
    MOMENT = auto()
    TRUTH = auto()
    TEXT = auto()
    OTHER = auto()


@dataclass(frozen=True)
class Domain:
    """SQLite would take any value. Only those of the declared type, like its others, are made."""

    kind: Kind
    example: str
    step: Decimal = Decimal(1)
    """The distance between neighbours: for a moment, in seconds."""
    length: int | None = None
    quoted: bool = False
    """Whether it holds its numbers as text."""

    @classmethod
    def of(cls, field: Field, example: Cell) -> "Domain":
        type_, text = "" if field.path else field.column.type, example or ""
        size = _SIZE.search(type_)
        if "bool" in type_ or any(text in pair for pair in _TRUTHS if not type_):
            return cls(Kind.TRUTH, text)
        if found := _STORED_MOMENT.fullmatch(text or "2025-01-01" * _is_temporal(type_)):
            return cls(Kind.MOMENT, found[0], Decimal(1 if found[2] else 60 if found[1] else _DAY))
        if re.search(r"\[|json|interval|point|range", type_) or isinstance(example, BytesText):
            return cls(Kind.OTHER, text)
        if "int" in type_:
            return cls(Kind.NUMBER, text)
        if re.search("real|floa|doub|num|dec", type_):
            return cls(Kind.NUMBER, text, Decimal(1).scaleb(-int(size[2] or 0) if size else -2))
        if NUMBER.fullmatch(text) and not re.match(r"0\d", text):
            step, quoted = Decimal("0.01" if "." in text else 1), not isinstance(text, NumberText)
            return cls(Kind.NUMBER, text, step, int(size[1]) if size else None, quoted)
        kind = Kind.OTHER if _is_temporal(type_) else Kind.TEXT
        return cls(kind, text, length=int(size[1]) if size else None)

    def fits(self, cell: Cell) -> bool:
        return cell is None or self.length is None or len(cell) <= self.length

    def spelled(self, amount: Decimal) -> Cell:
        """The nearest value to a number, or to a moment in seconds. None if there is none."""
        with suppress(ArithmeticError):
            amount = (amount / self.step).to_integral_value() * self.step
            if self.kind is Kind.NUMBER:
                text = f"{amount.normalize() + 0:f}"
                return text if self.quoted else NumberText(text)
            if found := _STORED_MOMENT.fullmatch(self.example):
                text = (EPOCH + timedelta(seconds=int(amount))).isoformat(found[1] or " ")
                return text[: 19 if found[2] else 16 if found[1] else 10] + re.sub(
                    r"^\.\d+", lambda part: re.sub(r"\d", "0", part[0]), found[3] or ""
                )
        return None

    def shifted(self, cell: Cell, units: int | Decimal) -> Cell:
        """By so many ones, or days."""
        if self.kind not in (Kind.NUMBER, Kind.MOMENT) or (amount := amount_of(cell)) is None:
            return None
        return self.spelled(amount + units * (_DAY if self.kind is Kind.MOMENT else 1))

    def another(self, cell: Cell, serial: int) -> Cell:
        """A value like this one, and another for each serial from 1."""
        text = cell or self.example
        if self.kind is Kind.TRUTH:
            pair = next((pair for pair in _TRUTHS if text in pair), None)
            return pair[text == pair[0]] if pair else NumberText(int(text in ("", "0")))
        if self.kind is not Kind.TEXT:
            return self.shifted(text or "0", serial)
        if _UUID.fullmatch(text):
            return f"{text[:-6]}{(int(text[-6:], 16) + serial) % 16**6:06x}"
        name, at, rest = text.partition("@")
        space = " " * (not at and not any(map(str.isdigit, text)))
        ending = f"{space}{serial + 1}{at}{rest}"
        return name[: self.length and max(self.length - len(ending), 0)] + ending

    def near(self, constant: Constant, cell: Cell) -> list[str]:
        """The first passes the comparison, if it is a plain one."""
        text = constant.text
        if constant.is_pattern:
            text = _WILDCARDS.sub("", text)
        if self.kind is Kind.TEXT:
            found: Iterator[Cell] = self._texts(constant, text, cell or self.example)
        elif self.kind is Kind.MOMENT:
            amounts = _moments(text, constant.side, amount_of(cell or self.example), self.step)
            found = map(self.spelled, amounts)
        elif self.kind is Kind.NUMBER and NUMBER.fullmatch(text):
            steps = (constant.side, 0, 1, -1)
            sizes = dict.fromkeys((Decimal(1), self.step))
            found = (self.spelled(Decimal(text) + n * size) for size in sizes for n in steps)
        else:
            found = iter([text] * (self.kind is Kind.OTHER and not isinstance(cell, NumberText)))
        return [each for each in dict.fromkeys(found) if each is not None]

    def _texts(self, constant: Constant, bare: str, current: str) -> Iterator[str]:
        if constant.is_pattern:
            bare = bare.replace("_", "a")
        yield f"{bare} 2" if constant.side > 0 else bare[:-1] if constant.side else bare
        yield bare
        if constant.is_pattern:
            yield _WILDCARDS.sub(lambda _: f" {current} ", constant.text).strip()
        yield from (f"{bare} 2", f"New {bare}")
        yield bare.lower() if bare != bare.lower() else bare.capitalize()
        yield f"{bare} "


def amount_of(cell: Cell) -> Decimal | None:
    """A number as it is; a moment or an interval in seconds."""
    if not cell or NUMBER.fullmatch(cell):
        return Decimal(cell) if cell else None
    if period := _period(cell):
        return period[0]
    if found := re.fullmatch(r"(?:(-?\d+) days? ?)?(?:\+?(-?)(\d+):(\d\d):([\d.]+))?", cell):
        days, sign, hours, minutes, seconds = (each or "0" for each in found.groups())
        clock = int(hours) * 3600 + int(minutes) * 60 + Decimal(seconds)
        return int(days) * _DAY + (-clock if sign == "-" else clock)
    return None


def _is_temporal(type_: str) -> bool:
    return type_.startswith(("date", "timestamp"))


def _seconds(moment: datetime) -> Decimal:
    return Decimal(int((moment - EPOCH).total_seconds()))


def _period(text: str) -> tuple[Decimal, Decimal] | None:
    """The start and the end of a year, a month, a day or a time."""
    if not (found := _MOMENT.match(text)):
        return None
    parts = [int(part) for part in found.groups() if part]
    with suppress(ValueError, OverflowError):
        start = datetime(*parts, *[1] * (3 - len(parts)))  # type: ignore[arg-type]
        length = (366 * _DAY, 31 * _DAY, _DAY, 3600, 60, 1)[len(parts) - 1]
        end = start + timedelta(seconds=length)
        return _seconds(start), _seconds(end.replace(day=1) if len(parts) < 3 else end)
    return None


def _moments(text: str, side: int, current: Decimal | None, step: Decimal) -> Iterator[Decimal]:
    if period := _period(text):
        start, end = period
        yield (start, end, start - step)[side]
        yield from (start, end - step, end, start - step)
    elif text.isdecimal() and len(text) <= 2 and current is not None:
        moment = EPOCH + timedelta(seconds=int(current))
        for change in dict.fromkeys((side, 0, 1, -1)):
            for part in ("month", "hour", "day"):
                with suppress(ValueError):
                    yield _seconds(moment.replace(**{part: int(text) + change}))  # type: ignore[arg-type]
