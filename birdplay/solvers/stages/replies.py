"""Read what a model said. Nothing in a reply is ever evaluated."""

import json
import re

from birdplay.llm.replies import Reply, UnusableReplyError
from birdplay.llm.reply_text import find_sql
from birdplay.solvers.stages.schema import plain

_MOST_KEYWORDS = 30
_LONGEST_KEYWORD = 200
_STRING = r'"(?:[^"\\\n]|\\.)*"'
_ITEM = rf"{_STRING}|-?\d[\d.]*+"
_LIST = re.compile(rf"\[(?=\s*\]|[^\]\[]*\")\s*(?>(?:{_ITEM})\s*+,?\s*+)*+\]")
_VALUE = re.compile(rf"({_STRING})(\s*:)?")
_LABELLED = re.compile(r"(?i)keywords\W{0,3}:\**[ \t]*(\w.*)")
LISTED = re.compile(r"(?im)^[ \t*#]*(?:(?:test )?\d+[.):]|[-*•] )[ \t*]*(\S.*)")
"""A line of a numbered or bulleted list."""
_QUERY = re.compile(r"(?is)(?>[\s(]|--[^\n]*+|/\*.*?\*/)*+(?:select|with|values|table)\b")
# Having answered, a model may go on as the examples do, with a question of its own.
_ANOTHER_EXAMPLE = re.compile(r"(?m)^```[ \t]*\n\s*(Question:)")
_SINGLY_QUOTED = re.compile(r"[\[,]\s*'(.+?)'\s*(?=[,\]])")


def read_prose(reply: Reply) -> str:
    if reply.cut_off:
        raise UnusableReplyError("It was cut off at its limit of tokens.")
    if not reply.text:
        raise UnusableReplyError("It is empty.")
    return reply.text


def whole_lines(reply: Reply) -> str:
    """A model that is caught in a loop may have answered before it was cut off."""
    return reply.text.rpartition("\n")[0] if reply.cut_off else reply.text


def read_sql(reply: Reply) -> str:
    """The last query in tags, or else in a fence, which many models use whatever they are told."""
    if (found := find_sql(reply.text)).is_enclosed and found.sql:
        return found.sql
    read_prose(reply)
    raise UnusableReplyError("It holds no SQL between <sql> tags.")


def read_query(reply: Reply) -> str:
    """As `read_sql`, but a query will also do without tags or a fence if it is whole."""
    text = reply.text
    if onward := _ANOTHER_EXAMPLE.search(text):
        text = text[: onward.start(1)]
    found = find_sql(text)
    if reply.cut_off and not found.is_enclosed:
        before = find_sql(text.rpartition("```")[0])
        if before.is_enclosed and text.count(before.sql) > 1:  # It only says that again and again.
            found = before
    if not found.is_enclosed:
        read_prose(reply)
    if not _QUERY.match(found.sql):
        raise UnusableReplyError("It holds no query.")
    return found.sql


def read_columns(reply: Reply) -> frozenset[tuple[str, str]]:
    """Pairs of `plain` names. A table that is named with no columns has a blank one."""
    for found in reversed(list(reply.objects())):
        inner = (each for each in found.values() if isinstance(each, dict))
        pairs = frozenset(
            (plain(table), plain(str(column)))
            for each in (found, *inner)
            for table, columns in each.items()
            if isinstance(columns, list)
            for column in columns or [""]
        )
        if pairs:
            return pairs
    read_prose(reply)
    raise UnusableReplyError("It holds no JSON object of tables and their columns.")


def read_texts(reply: Reply, of: str = "texts") -> list[str]:
    """Its last list of texts, in JSON or in single quotes."""
    if lists := _LIST.findall(text := read_prose(reply)):
        return list(map(_unquoted, re.findall(_ITEM, lists[-1])))
    if not (found := _SINGLY_QUOTED.findall(text)):
        raise UnusableReplyError(f"It holds no list of {of}.")
    return found


def read_keywords(reply: Reply) -> tuple[str, ...]:
    """One too many does no harm, so any list will do: of objects, in lines, or one cut off."""
    try:
        found = read_texts(reply, "keywords")
    except UnusableReplyError:
        values = _VALUE.findall(reply.text.partition("[")[2])
        found = (
            [_unquoted(value) for value, is_key in values if not is_key]
            or [each.strip('*"` ') for each in LISTED.findall(reply.text)]
            or [each for line in _LABELLED.findall(reply.text) for each in line.split(",")]
        )
        if not found:
            raise
    tidy = ("".join(filter(str.isprintable, each)).strip()[:_LONGEST_KEYWORD] for each in found)
    return tuple(dict.fromkeys(filter(None, tidy)))[:_MOST_KEYWORDS]


def _unquoted(item: str) -> str:
    try:
        return str(json.loads(item, strict=False))
    except ValueError:
        return item.strip('"')
