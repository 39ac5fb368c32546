"""The official grader's rewrite of SQL before it is compared.

It pays no regard to string literals or word boundaries. Those faults are kept on purpose,
because scores must be comparable with published ones.
"""

import re

# Each also matches an unclosed comment, which is kept, so that matching takes linear time.
_BLOCK_COMMENT = re.compile(r"/\*.*?(\*/|\Z)", re.DOTALL)
_LINE_COMMENT = re.compile(r"--[^\r\n]*([\r\n]?)")
_ROUND = re.compile(r"round\s*\(", re.IGNORECASE)
_PUNCTUATION = re.compile(r"[(),]")


def clean(sql: str) -> str:
    return remove_round(remove_distinct(remove_comments(sql)))


def remove_comments(sql: str) -> str:
    sql = _BLOCK_COMMENT.sub(lambda comment: "" if comment[1] else comment[0], sql)
    sql = _LINE_COMMENT.sub(lambda comment: comment[1] or comment[0], sql)
    return re.sub(r"\n\s*\n", "\n", sql).strip()


def remove_distinct(sql: str) -> str:
    if "distinct" not in sql.lower():
        return sql
    return " ".join(piece for piece in sql.split(" ") if piece.lower() != "distinct")


def remove_round(sql: str) -> str:
    while (call := _ROUND.search(sql)) and (ends := _argument_and_call_end(sql, call.end())):
        sql = sql[: call.start()] + sql[call.end() : ends[0]].strip() + sql[ends[1] :]
    return sql


def _argument_and_call_end(sql: str, start: int) -> tuple[int, int] | None:
    depth = 0
    comma = None
    for mark in _PUNCTUATION.finditer(sql, start):
        if mark[0] == "(":
            depth += 1
        elif mark[0] == ",":
            comma = mark.start() if depth == 0 and comma is None else comma
        elif depth == 0:
            return (mark.start() if comma is None else comma), mark.end()
        else:
            depth -= 1
    return None
