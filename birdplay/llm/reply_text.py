"""Tell a reply's reasoning from its answer, and take the SQL out of the answer."""

import contextlib
import json
import re
from dataclasses import dataclass

_MOST_BLOCKS = 50  # A model that is caught in a loop writes thousands.
_ANY_CASE = re.IGNORECASE | re.DOTALL
_TAG = re.compile(r"<(/?)(?:think|thinking|thought|reasoning)>|\[(/?)think\]", re.IGNORECASE)
_COMMENT = r"--[^\n]*+|/\*.*?(?:\*/|\Z)"
_VERBS = "SELECT|WITH|INSERT|UPDATE|DELETE|CREATE|ALTER|DROP|DO"
_STATEMENT = re.compile(
    rf"(?>[\s(]|{_COMMENT})*+(?:{_VERBS}|VALUES|TABLE|EXPLAIN|BEGIN|START|SET|PRAGMA|REPLACE"
    r"|TRUNCATE|MERGE|CALL|COMMENT|GRANT|REVOKE|REFRESH|ANALYZE|SHOW)\b",
    _ANY_CASE,
)
# An apostrophe inside a word opens nothing, and in prose no quotation spans lines.
_QUOTE = r"""(?<!\w)[EeNn]?'(?>[^'{0}]|'')*+'(?!\w)|(?<!\w)"(?>[^"\\{0}]|\\.)*+"(?!\w)"""
_QUOTED_IN_PROSE = re.compile(_QUOTE.format(r"\n"))
_QUOTED_IN_SQL = re.compile(rf"{_QUOTE.format('')}|{_COMMENT}|\$(\w*)\$.*?\$\1\$", re.DOTALL)
_SQL_LANGUAGE = r"[\w-]*sql[\w-]*|postgres"
_FENCE = re.compile(
    rf"(?P<mark>```|~~~)(?:[`~]*+[ \t]*(?:(?P<sql>{_SQL_LANGUAGE})(?=\s)|(?P<joined>sql)(?=select)"
    rf"|(?!(?:{_VERBS})\b)(?P<other>[\w+-]+)[ \t\r]*\n))?[`~]*+"
    r"(?P<body>.*?)(?:(?P<end>(?P=mark)[`~]*)|\Z)",
    _ANY_CASE,
)
_SPAN = re.compile(r"`([^`]+)`")
_QUERY = re.compile(r"select\s.*\bfrom\s", _ANY_CASE)
_OBJECT = re.compile(r"(?:```(?:json)?\s*)?(\{.*\})\s*(?:```)?", _ANY_CASE)
_TAGGED = re.compile(r"<(sql|answer)>((?:(?!<\1>).)*?)</\1>", _ANY_CASE)
_AFTER_PROSE = re.compile(
    rf"(?:^|(?<=:)|(?<=:\*\*))[ \t]*(?:(?:{_VERBS})\b|select\s[^\n]*\bfrom\b)", re.MULTILINE
)
# What follows a query that has no fence: a remark on it, or the token that ends a model's turn.
_AFTER_SQL = re.compile(
    r"(?:(?<=;)\s|\n[ \t\r]*\n)\s{0,20}"
    r"(?:(?:This|These|The|Here|It|In this) [a-zA-Z]+,? [a-z]|[#* ]{0,6}(?:Explanation|Note)\**:)"
    r"|(?:<\|\w+\|>|</s>)\Z"
)
# What stands before a subquery in a query whose first word was left in the prompt.
_BROKEN_OFF = re.compile(r"(?:\(|\b(?:union|all|except|intersect|as))\s*\Z", re.IGNORECASE)


@dataclass(frozen=True)
class FoundSql:
    sql: str
    """Blank if the reply is empty, or all reasoning."""
    reasoning: str = ""
    prose: str = ""
    """What the answer says before its SQL."""
    is_enclosed: bool = False
    """Whether it stood in tags, or in a fence that was closed."""


def split_reasoning(text: str) -> tuple[str, str]:
    """The reasoning and the answer. A tag in quotes, as in a string literal, is only text."""
    thoughts: list[str] = []
    answer = ""
    for _ in range(_MOST_BLOCKS):
        if not (tag := _next_tag(text)):
            break
        before, text = text[: tag.start()], text[tag.end() :]
        if _closes(tag):  # A chat template may put the opening tag into the prompt.
            thoughts, answer = [*thoughts, answer + before], ""
            continue
        ends = (filter(_closes, _TAG.finditer(each)) for each in (_masked(text), text))
        end = next((each for found in ends for each in found), None)
        thoughts.append(text[: end.start()] if end else text)
        answer, text = answer + before, text[end.end() :] if end else ""
    return "\n\n".join(filter(None, map(str.strip, thoughts))), (answer + text).strip()


def find_sql(text: str) -> FoundSql:
    """The answer's last SQL in tags, or else in a fence, or else all that follows its prose."""
    reasoning, answer = split_reasoning(text)
    if sql := _all_that_is_in(answer):
        return FoundSql(sql, reasoning, is_enclosed=True)
    masked = _masked(answer)
    if tagged := [each for each in _TAGGED.finditer(masked) if each[2].strip()]:
        start, end = tagged[-1].span(2)
        prose = answer[: tagged[-1].start()].strip()
        return FoundSql(find_sql(answer[start:end]).sql, reasoning, prose, is_enclosed=True)
    fences = list(_FENCE.finditer(masked))
    labelled = [each for each in fences if (each["sql"] or each["joined"]) and each["body"].strip()]
    likely = [each for each in fences if _STATEMENT.match(answer, *each.span("body"))]
    if fences and not labelled and not likely and _STATEMENT.match(answer):
        # The prompt opened the fence, and the reply only closes it.
        return FoundSql(answer[: fences[0].start()].strip(), reasoning)
    bare = [each for each in fences if not each["other"] and each["body"].strip()]
    if chosen := [each for each in likely if each in labelled] or likely or labelled or bare:
        fence = chosen[-1]
        sql, prose = answer[slice(*fence.span("body"))], answer[: fence.start()]
        return FoundSql(sql.strip(), reasoning, prose.strip(), bool(fence["end"]))
    found = None if _STATEMENT.match(answer) else _AFTER_PROSE.search(masked)
    start = found.start() if found and not _BROKEN_OFF.search(answer, 0, found.start()) else 0
    if fences and not _FENCE.sub("", masked).strip() and not any(f["other"] for f in fences):
        return FoundSql("", reasoning)
    sql = answer[start:].strip()
    if _STATEMENT.match(sql):
        after = _AFTER_SQL.search(_masked(sql))
        sql = sql[: after.start()].strip() if after else sql
    elif spans := [each for each in _SPAN.finditer(answer) if _QUERY.match(each[1])]:
        start, sql = spans[-1].start(), spans[-1][1]
    return FoundSql(sql, reasoning, answer[:start].strip())


def _all_that_is_in(answer: str) -> str:
    """The SQL of an answer that is one span of code, or one JSON object with a field for it."""
    if (span := _SPAN.fullmatch(answer)) and _STATEMENT.match(span[1]):
        return span[1].strip()
    if found := _OBJECT.fullmatch(answer):
        with contextlib.suppress(ValueError, RecursionError):
            for name, value in reversed(json.loads(found[1], strict=False).items()):
                if name.lower().endswith(("sql", "query")) and _STATEMENT.match(str(value)):
                    return str(value).strip()
    return ""


def _next_tag(text: str) -> re.Match[str] | None:
    if not _TAG.search(text):
        return None
    masked = _masked(text)
    tags = list(_TAG.finditer(masked))
    last_end = max((tag.start() for tag in tags if _closes(tag)), default=-1)
    for tag in tags:
        # Without its closing tag, [think] within a line is SQLite's way to quote a name.
        is_name = tag[0][0] == "[" and tag.start() > last_end
        if not is_name or not text[: tag.start()].strip() or text[tag.start() - 1] == "\n":
            return tag
    return None


def _closes(tag: re.Match[str]) -> bool:
    return bool(tag[1] or tag[2])


def _masked(text: str) -> str:
    """As long as the text, with nothing in its quotes that could be taken for a mark."""
    quoted = _QUOTED_IN_SQL if _STATEMENT.match(text) else _QUOTED_IN_PROSE
    return quoted.sub(lambda found: "_" * len(found[0]), text)
