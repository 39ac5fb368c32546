"""Read what a model said. Nothing in a reply is ever evaluated."""

import json
import re

from birdplay.llm.replies import Reply, UnusableReplyError
from birdplay.llm.reply_text import find_sql
from birdplay.solvers.stages.schema import plain

_MOST_KEYWORDS = 30
_LONGEST_KEYWORD = 200
_STRING = r'"(?:[^"\\\n]|\\.)*"'
_LIST = re.compile(rf"\[\s*(?:{_STRING}\s*,\s*)*(?:{_STRING}\s*)?\]")
_QUERY = re.compile(r"(?is)(?:[\s(]|--[^\n]*+|/\*.*?\*/)*+(?:select|with|values|table)\b")
_SINGLY_QUOTED = re.compile(r"[\[,]\s*'(.+?)'\s*(?=[,\]])")


def read_prose(reply: Reply) -> str:
    if reply.cut_off:
        raise UnusableReplyError("It was cut off at its limit of tokens.")
    if not reply.text:
        raise UnusableReplyError("It is empty.")
    return reply.text


def read_sql(reply: Reply) -> str:
    """The last query in tags, or else in a fence, which many models use whatever they are told."""
    if (found := find_sql(reply.text)).is_enclosed and found.sql:
        return found.sql
    read_prose(reply)
    raise UnusableReplyError("It holds no SQL between <sql> tags.")


def read_query(reply: Reply) -> str:
    """As `read_sql`, but a query will also do without tags or a fence if it is whole."""
    found = find_sql(reply.text)
    if not found.is_enclosed:
        read_prose(reply)
    if not _QUERY.match(found.sql):
        raise UnusableReplyError("It holds no query.")
    return found.sql


def read_columns(reply: Reply) -> frozenset[tuple[str, str]]:
    """Pairs of `plain` names. A table that is named with no columns has a blank one."""
    for found in reversed(list(reply.objects())):
        pairs = frozenset(
            (plain(table), plain(str(column)))
            for table, columns in found.items()
            if isinstance(columns, list)
            for column in columns or [""]
        )
        if pairs:
            return pairs
    read_prose(reply)
    raise UnusableReplyError("It holds no JSON object of tables and their columns.")


def read_texts(reply: Reply, of: str = "texts") -> list[str]:
    """Its last list of texts, in JSON or in single quotes."""
    text = read_prose(reply)
    try:
        found: list[str] = json.loads(_LIST.findall(text)[-1], strict=False)
    except (IndexError, ValueError):
        if not (found := _SINGLY_QUOTED.findall(text)):
            raise UnusableReplyError(f"It holds no list of {of}.") from None
    return found


def read_keywords(reply: Reply) -> tuple[str, ...]:
    found = read_texts(reply, "keywords")
    tidy = ("".join(filter(str.isprintable, each)).strip()[:_LONGEST_KEYWORD] for each in found)
    return tuple(dict.fromkeys(filter(None, tidy)))[:_MOST_KEYWORDS]
