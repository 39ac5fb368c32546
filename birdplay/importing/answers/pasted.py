"""Take an answer's SQL out of what came with it from a terminal, an email or a word processor."""

import re

from birdplay.db import lexer

STATEMENT = re.compile(r"(?i)(?>\s|--.*+)*+(select|with|insert|update|delete|create|alter|drop)\b")
_PROMPT = re.compile(r"(?m)^(\w+[-=('\"][*!]?[#>]|sqlite>| +\.\.\.>) ")
_STRAIGHT = str.maketrans("‘’“”", "''\"\"")
_STRING_OR_SPACE = re.compile(r"(--.*|'[^']*')|[\xa0\u2007\u202f]")
_GREETING = re.compile(r"(?i)\A(?:(?:use \w+;?|\\c \w+|[^\W\d][^\n;()=*]*[:.,!])[ \t]*\n\s*)+")
_SQL_WORD = re.compile(
    r"(?i)\b(from|where|by|limit|set|into|table|values)\b|\A(call|do|commit|rollback|end)\b"
)


def sql_in(text: str) -> str:
    """Whatever may be SQL is kept, so that a slip of the student's is not mended."""
    if _PROMPT.match(text):
        text = _PROMPT.sub("", text)
    if not re.search("['\"]", text):
        text = "".join(
            part if part.startswith("--") else part.translate(_STRAIGHT)
            for part in re.split("(--.*)", text)
        )
    text = _STRING_OR_SPACE.sub(lambda found: found[1] or " ", text)
    if not STATEMENT.match(text) and STATEMENT.match(rest := _GREETING.sub("", text)):
        text = rest
    found = lexer.split(text)
    if found[1:] and not (found[-1].text.endswith(";") or _may_be_sql(found[-1].text)):
        return text[: found[-2].end]
    return text


def _may_be_sql(text: str) -> bool:
    is_printed_result = re.match(r".*\n-[-+]*\n", text)
    return not is_printed_result and bool(STATEMENT.match(text) or _SQL_WORD.search(text))
