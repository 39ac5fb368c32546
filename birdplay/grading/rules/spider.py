"""Spider's execution accuracy, as its test-suite evaluator has it by default, faults included."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from birdplay.db import lexer, undecodable
from birdplay.db.result import Result
from birdplay.db.values import Row
from birdplay.grading.columns import projections
from birdplay.grading.rules.rule import Rule, Submission
from birdplay.grading.verdict import Cause, Examined, Outcome, Verdict
from birdplay.metrics.spider.words import without_placeholders
from birdplay.metrics.table import Table
from birdplay.tasks.dataset import Dialect
from birdplay.tasks.task import Phase

_QUOTED = r"""'[^']*'|"[^"]*"|--[^\n]*|/\*.*?(?:\*/|\Z)"""
_DISTINCT = re.compile(rf"({_QUOTED}|`[^`]*`|\[[^\]]*\])|\bdistinct\b", re.IGNORECASE | re.DOTALL)
_VALUE = re.compile(rf"({_QUOTED})|value", re.DOTALL)
_SPACED = re.compile("([<>!]) =")
_THIS_YEAR = re.compile(r"year\s*\(\s*curdate\s*\(\s*\)\s*\)", re.IGNORECASE)


class Spider(Rule):
    name = "spider"
    label = "Spider’s execution accuracy"
    cuts = "DISTINCT"
    defines_ex = True

    def order_matters(self, phase: Phase) -> bool:
        return any(map(sorts, phase.gold))

    def rewrite(self, sql: str) -> str:
        """Whatever follows the first statement is dropped."""
        statements = lexer.split(repaired(sql), Dialect.SQLITE)
        return _without_distinct(statements[0].text) if statements else ""

    def rewrite_answer(self, sql: str) -> str:
        return self.rewrite(without_placeholders(sql))

    def gold_as_answer(self, sql: str) -> str:
        return _VALUE.sub(lambda found: found[1] or "VALUE", sql)

    def why_free(self, verdict: Verdict, sql: str) -> str | None:
        if verdict.outcome is not Outcome.WRONG or verdict.cause is not Cause.GRADER_REWRITE:
            return None
        if self.gold_as_answer(sql) != sql:
            remedy = "Write it as VALUE, in capitals"
        elif without_placeholders(sql) != sql:
            remedy = "Write it as VALUE in a name, or as 'val' || 'ue' in a string"
        elif len(lexer.split(sql, Dialect.SQLITE)) > 1:
            remedy = "Make it one statement"
        elif _without_distinct(sql) != sql:
            remedy = "Write it without DISTINCT, as with GROUP BY"
        else:
            remedy = "Write it another way, as with DISTINCT"
        return verdict.detail and f"{verdict.detail} {remedy}, and submit again."

    def matches(self, answer: Result, gold: Result, phase: Phase, *_: object) -> bool:
        """The same rows, as often, with the columns in any one order. Nothing is rounded."""
        if len(answer.rows) != len(gold.rows):
            return False
        given, wanted = _rows(answer), _rows(gold)
        if not given or not wanted or len(given[0]) != len(wanted[0]):
            return given == wanted
        ours, theirs = (list(map(_by_spelling, rows)) for rows in (given, wanted))
        if self.order_matters(phase):
            columns = (Counter(zip(*rows, strict=True)) for rows in (given, wanted))
            return ours == theirs and next(columns) == next(columns)
        return set(ours) == set(theirs) and any(projections(given, wanted))

    def judge(self, submission: Submission) -> Examined:
        texts, phase = tuple(submission.texts), submission.phase
        compared = tuple(map(self.rewrite_answer, texts))
        # Each has a cache of its own, so that a gold that changes each time fails itself.
        run, run_gold = cache(submission.run_whole), cache(submission.run_whole)
        answer = run(texts)
        if not any(compared):  # To SQLite, a blank is a query with no rows.
            given = answer = Result(columns=(), row_count=0)
        else:
            given = answer if compared == _trimmed(texts) else run(compared)
        if answer.error and given.error:
            return Examined.did_not_run(answer)
        gold, of_gold = run_gold(phase.gold), tuple(map(self.rewrite, phase.gold))
        wanted = gold if of_gold == _trimmed(phase.gold) else run_gold(of_gold)
        passed = not (given.error or wanted.error) and self.matches(given, wanted, phase)
        if answer.error and not passed:
            return Examined.did_not_run(answer)
        if answer.error:
            examined = Examined(Verdict(outcome=Outcome.PASS), answer, gold)
        else:
            examined = submission.examined(answer, gold, passed=passed, rounds=self.rounds)
        as_written = passed
        if given is not answer or wanted is not gold:
            as_written = not (answer.error or gold.error) and self.matches(answer, gold, phase)
        if as_written and not passed:
            examined = examined.but(cause=Cause.GRADER_REWRITE)
        detail = None
        if passed != as_written or wanted.error:
            detail = _effect(_changes(texts, phase.gold), given, wanted, passed)
        timed_out = given.timed_out or wanted.timed_out
        return replace(examined, timed_out=timed_out).but(compared_sql=compared, detail=detail)


def sorts(gold: str) -> bool:
    """Even in a subquery or a string."""
    return "order by" in gold.lower()


def repaired(sql: str) -> str:
    """Some published golds run only with these two changes, which the evaluator makes."""
    return _THIS_YEAR.sub("2020", _SPACED.sub(r"\1=", sql))


def _without_distinct(sql: str) -> str:
    return _DISTINCT.sub(lambda found: found[1] or "", sql)


def _changes(texts: Sequence[str], gold: Sequence[str]) -> str:
    answer, both = " ".join(texts), "\n".join([*texts, *gold])
    made = {
        "turns each “value” in a prediction into 1": without_placeholders(answer) != answer,
        "deletes DISTINCT from both queries": _without_distinct(both) != both,
        "closes up “> =” and the like": bool(_SPACED.search(both)),
        "takes the current year to be 2020": bool(_THIS_YEAR.search(both)),
        "runs only the first statement": len(lexer.split(answer, Dialect.SQLITE)) > 1,
    }
    return " and ".join(change for change in made if made[change])


def _effect(changes: str, given: Result, wanted: Result, passed: bool) -> str | None:
    if wanted.error:
        fate = f"then the gold does not run: {wanted.error}"
    elif given.error:
        fate = f"then it does not run: {given.error}"
    else:
        fate = "only then does it pass" if passed else "then it no longer matches"
    return f"Spider’s evaluator {changes}, and {fate}." if changes else None


def _trimmed(texts: Sequence[str]) -> tuple[str, ...]:
    return tuple(text.strip() for text in texts)


def _rows(result: Result) -> list[Row]:
    """The evaluator drops the bytes of a text that are not UTF-8."""
    table = Table.of(result)
    return [
        tuple(undecodable.dropped(cell) if isinstance(cell, str) else cell for cell in row)
        for row in (table.rows if table else ())
    ]


def _by_spelling(row: Row) -> Row:
    """The evaluator first compares rows in this order, in which 1 and 1.0 can lie apart."""
    return tuple(sorted(row, key=lambda cell: f"{cell}{type(cell)}"))
