"""Cut SQL into the clauses that could settle a fair question, each with its plain answer."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlglot import exp

from birdplay.db import lexer
from birdplay.grading.cleaning import remove_comments
from birdplay.players.users.scripted.cues import Aspect
from birdplay.players.users.scripted.plain_sql import Speaker, listed, parse, resolved

_TIME = r"date|time|interval|extract|year|month|now\(|\d{4}-\d\d"
_COMPARISONS = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)
# What it means that the gold has no clause for an aspect, and the SQL that could do the same job
# in another way, or where sqlglot cannot see it.
_SILENCE = {
    Aspect.ORDER: ("Any order is fine.", r"order\s+by[^)]*$"),
    Aspect.LIMIT: ("I want all of them, with no limit.", r"\blimit\b|fetch|rank\s*\(|row_number"),
    Aspect.DUPLICATES: ("There is no need to remove duplicates.", "distinct|union|row_number"),
    Aspect.ROUNDING: ("There is no need to round.", "round|trunc"),
    Aspect.NULLS: ("Missing values need no special treatment.", "null|coalesce"),
    Aspect.TOTALS: ("There is no need for a row of totals.", "rollup|cube|grouping|union"),
    Aspect.PERIOD: ("Take all the data, whatever its date.", _TIME),
}
_OF_ROWS = frozenset({Aspect.ORDER, Aspect.LIMIT, Aspect.DUPLICATES, Aspect.TOTALS})
_NOTHING_ELSE = "Leave out nothing but what my request, and the terms in it, rule out."
_FUNCTION = re.compile(
    r"create\s+(?:or\s+replace\s+)?(?:function|procedure)\s+[\w.\"]+\s*"
    r"\((?P<inputs>(?:[^()]|\([^()]*\))*)\)(?:\s*returns\s+(?P<returns>\w+))?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Clause:
    subject: str
    answer: str
    aspects: frozenset[Aspect] = frozenset()
    about: str = ""
    """The things that it speaks of, in words."""
    sql: str = ""
    is_absence: bool = False
    """Whether it only says that the gold has no such clause."""


def gold_clauses(gold: Sequence[str], speaker: Speaker) -> list[Clause]:
    found: list[Clause] = []
    tree = None
    for statement in (each for text in gold for each in lexer.split(text)):
        found += _of_function(" ".join(statement.tokens), speaker)
        found += _of_body(statement, speaker)
        if tree := parse(statement.text):
            found += clauses_of(tree, speaker)
    spoken = {aspect for clause in found for aspect in clause.aspects}
    code = " ".join(map(remove_comments, gold))
    silences = [
        (aspect, answer)
        for aspect, (answer, sign) in _SILENCE.items()
        if aspect not in spoken
        and (isinstance(tree, exp.Query) or aspect not in _OF_ROWS)
        and not re.search(sign, code, re.IGNORECASE)
    ]
    if isinstance(tree, exp.Query | exp.DML):
        silences.append((Aspect.FILTER, _NOTHING_ELSE))
    return found + [
        Clause(f"no {aspect.name.lower()} clause", answer, frozenset({aspect}), is_absence=True)
        for aspect, answer in silences
        if gold
    ]


def clauses_of(tree: exp.Expr, speaker: Speaker) -> Iterator[Clause]:
    def clause(subject: str, answer: str, node: exp.Expr, *aspects: Aspect) -> Clause:
        named = node.find_all(exp.Column, exp.Literal, exp.Alias, exp.Count)
        about = " ".join(f"{each.output_name} {speaker.label(each)}" for each in named)
        if node.find(exp.Count):
            about += " count occurrences"
        return Clause(
            subject, answer, frozenset(aspects), about, node.sql("postgres", comments=False)
        )

    say = speaker.say
    outermost = tree.find(exp.Select)
    if outermost and not outermost.is_star and outermost.expressions:
        labels = listed(map(speaker.label, outermost.expressions))
        yield Clause(
            "the columns", f"Show {labels}, in that order.", frozenset({Aspect.COLUMNS}), labels
        )
    for node in tree.walk():
        match node:
            case exp.Alias() if not isinstance(node.this, exp.Column | exp.Count):
                label = speaker.label(node)
                yield clause(label, f"The {label} is {say(node)}.", node)
            case exp.Where() | exp.Having() if not isinstance(node.parent, exp.Filter):
                parts = node.this.flatten() if isinstance(node.this, exp.And) else [node.this]
                for part in parts:
                    answer = f"Only take those for which {say(part)}."
                    yield clause("a condition", answer, part, *condition_aspects(part))
            case exp.Group() if isinstance(node.parent, exp.Select):
                keys = [resolved(key, node.parent.selects) for key in node.expressions]
                each = listed(speaker.term_for(key) or say(key) for key in keys)
                lead = "I want one row" if _is_final(node) else "Along the way, work it out"
                yield clause("the grouping", f"{lead} for each {each}.", node, Aspect.GROUPING)
            case exp.Order() if isinstance(node.parent, exp.Query) and _is_final(node):
                answer = f"Sort by {speaker.sorting(node, node.parent.selects)}."
                yield clause("the order", answer, node, Aspect.ORDER, Aspect.TIES)
            case exp.Limit() if _is_final(node):
                answer = f"Just the first {say(node.expression)}."
                yield clause("the limit", answer, node, Aspect.LIMIT)
            case exp.Distinct():
                what = listed(map(say, node.expressions))
                answer = f"Count each {what} once." if what else "List each one only once."
                yield clause("duplicates", answer, node, Aspect.DUPLICATES)
            case exp.Round():
                answer = f"Round to {say(node.args.get('decimals')) or 0} decimal places."
                yield clause("the rounding", answer, node, Aspect.ROUNDING)
            case exp.Coalesce() if node.expressions:
                answer = f"Where {say(node.this)} is missing, take {say(node.expressions[0])}."
                yield clause("missing values", answer, node, Aspect.NULLS)
            case exp.Nullif():
                answer = (
                    f"Where {say(node.this)} is {say(node.expression)}, leave the result blank."
                )
                yield clause("division by zero", answer, node, Aspect.ZERO_DIVISION)
            case exp.Join():
                keep = "Keep" if node.side else "Leave out"
                other = speaker.name(node.this.name) or "records"
                answer = f"{keep} those that have no matching {other}."
                yield Clause(
                    "a join", answer, frozenset({Aspect.UNMATCHED}), other, node.sql("postgres")
                )
            case exp.EQ() if isinstance(node.parent, exp.Update):
                answer = f"The {say(node.this)} should become {say(node.expression)}."
                yield clause("the change", answer, node, Aspect.CHANGE)
            case exp.Values() if isinstance(node.parent, exp.Insert):
                yield clause("the values", f"The values are {say(node)}.", node, Aspect.CHANGE)
            case exp.ColumnDef() if isinstance(node.parent, exp.Schema | exp.Alter) and node.kind:
                answer = f"{node.name} should hold {_kind_of_value(node.kind.sql('postgres'))}."
                yield Clause("a column", answer, frozenset({Aspect.COLUMNS}), node.name)
            case exp.Create() if target := node.this.find(exp.Table, exp.Identifier):
                answer = f"Make it a {str(node.kind).lower()} called {target.name}."
                yield Clause("the name", answer, frozenset({Aspect.NAME}), str(node.kind))


def condition_aspects(condition: exp.Expr) -> list[Aspect]:
    aspects = [Aspect.FILTER]
    if condition.find(exp.Null):
        aspects.append(Aspect.NULLS)
    if condition.find(*_COMPARISONS):
        aspects.append(Aspect.THRESHOLD)
    if re.search(_TIME, condition.sql("postgres"), re.IGNORECASE):
        aspects.append(Aspect.PERIOD)
    return aspects


def _is_final(node: exp.Expr) -> bool:
    """What an inner query does with its rows is not true of the result."""
    return node.parent is not None and not node.parent.find_ancestor(exp.Select, exp.CTE, exp.Where)


def _of_function(statement: str, speaker: Speaker) -> Iterator[Clause]:
    """By pattern, since sqlglot gives up on many a function's definition."""
    header = _FUNCTION.match(statement)
    if header is None:
        return
    inputs = []
    for declared in filter(str.strip, re.sub(r"\([^()]*\)", "", header["inputs"]).split(",")):
        name, _, rest = re.sub(r"(?i)^in ", "", declared.strip()).partition(" ")
        default = re.search(r"(?i)(?:default|=) (.+)", rest)
        optional = f", {default[1].replace(' ', '')} if left out" if default else ""
        inputs.append(f"{speaker.name(name)} ({_kind_of_value(rest or name)}{optional})")
    answer = f"It takes, in this order: {listed(inputs)}." if inputs else "It takes no inputs."
    yield Clause("the inputs", answer, frozenset({Aspect.INPUTS}))
    if header["returns"]:
        answer = f"It should give back {_kind_of_value(header['returns'])}."
        yield Clause("the result", answer, frozenset({Aspect.RETURNS}), "return give back output")


def _of_body(statement: lexer.Statement, speaker: Speaker) -> Iterator[Clause]:
    """The queries and the RETURNs inside a function or a DO block."""
    for body in (token for token in statement.tokens if re.match(r"\$\w*\$", token)):
        for inner in lexer.split(body.split("$", 2)[2].rsplit("$", 2)[0]):
            code = re.sub(r"(?i)^(begin |return query )+", "", " ".join(inner.tokens))
            returned = re.fullmatch(r"(?is)return (.+)", code)
            tree = parse(returned[1] if returned else code)
            if returned and tree and not isinstance(tree, exp.Column):
                said = speaker.say(tree)
                answer = f"It should give back {said}."
                yield Clause(
                    "what it returns", answer, frozenset({Aspect.THRESHOLD}), said, returned[1]
                )
            elif isinstance(tree, exp.Query | exp.DML):
                yield from clauses_of(tree, speaker)


def _kind_of_value(sql_type: str) -> str:
    kinds = {
        "(big|small)?int|serial": "a whole number",
        "numeric|decimal|real|double|float": "a number",
        "text|(var)?char": "text",
        "bool": "true or false",
        "timestamp": "a date and time",
        "table|setof": "rows",
        "void": "nothing",
    }
    name = sql_type.strip().lower()
    return next((kind for start, kind in kinds.items() if re.match(start, name)), f"a {name}")
