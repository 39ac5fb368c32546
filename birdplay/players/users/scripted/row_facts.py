"""Which rows count: the gold's conditions, and all the columns on which it has none."""

import re
from collections.abc import Iterator
from dataclasses import replace

from sqlglot import exp

from birdplay.players.users.scripted import rules, words
from birdplay.players.users.scripted.absent_values import absent_values
from birdplay.players.users.scripted.aspects import Aspect
from birdplay.players.users.scripted.columns import Column
from birdplay.players.users.scripted.fact import BACKGROUND, NAMED, RELATED, SAID, Fact, Reach
from birdplay.players.users.scripted.gold import Gold
from birdplay.players.users.scripted.plain_sql import Speaker, listed, shape
from birdplay.players.users.scripted.ranking import VAGUE

UNNAMED = "one of my conditions"
_BOUNDS = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)
_RANKS = (exp.Rank, exp.DenseRank, exp.RowNumber)
_TAKE = {"read": "Only take", "delete": "Only delete", "change": "Only do it for"}
_DAYS = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_WEEKDAY = r"\b(?:iso)?dow\b|%w|'(?:fm)?d(?:a?y)?'"
_DATE = r"\d{4}-\d\d|'\d{4}|\b(?:19|20)\d\d\b|now \(|current_|\b(?:month|year|quarter)\b"
_MOST_LISTED = 6
_MOST_ABSENT = 2


def conditions_of(gold: Gold) -> list[exp.Expr]:
    """Without those that only tie one table to another."""
    clauses = [each.this for each in gold.find(exp.Where, exp.Having)]
    clauses += [on for each in gold.find(exp.Join) if (on := each.args.get("on"))]
    parts = (
        part.unnest()
        for clause in clauses
        for part in (clause.flatten() if isinstance(clause, exp.And) else [clause])
    )
    return [
        part
        for part in parts
        if not (isinstance(part, exp.EQ) and gold.column(part.left) and gold.column(part.right))
    ]


def decides_rows(node: exp.Expr) -> bool:
    """Whether a row that fails the condition is out of everything."""
    return node.find_ancestor(exp.Filter, exp.Not, exp.Or) is None


def row_facts(gold: Gold, speaker: Speaker) -> Iterator[Fact]:
    conditions = conditions_of(gold)
    for node in conditions:
        if not node.find(exp.Select) or isinstance(node, _BOUNDS):
            yield from _of_condition(node, gold, speaker)
    tests = [*conditions, *(each.this for each in gold.find(exp.If))]
    tested = {column for node in tests for column in gold.columns_in(node)}
    used = {column for tree in gold.trees for column in gold.columns_in(tree)}
    used |= set(gold.columns.named_in(gold.code))
    if gold.tables and not any(
        isinstance(tree, exp.Insert) and not conditions for tree in gold.trees
    ):
        names = {column.name.partition(".")[0] for column in tested} | {e.name for e in tested}
        free = [e for e in gold.columns.all if e.name not in names and not e.is_key]
        absent = absent_values(gold, free)
        for column in free:
            # Where many are absent, that is only because few rows count.
            few = lacking if len(lacking := absent.get(column, [])) <= _MOST_ABSENT else []
            rest = replace(column, values={v: e for v, e in column.values.items() if v not in few})
            fact = _of_free_column(rest, gold, is_used=column in used)
            if few:
                called = listed((column.values[each] for each in few), "or")
                text = (
                    f"I have no rule on the {column.label}, but as it happens none of those that "
                    f"count is {called}, so that adds nothing and does not appear."
                )
                stems = words.stems(f"{called} {' '.join(few)}")
                fact.keys = {e: n for e, n in fact.keys.items() if e not in stems}
                lack = Fact.of(fact.subject, text, Aspect.SCOPE).negative()
                yield lack.link_stems((each, NAMED) for each in stems)
            yield fact
        yield from _of_time(gold, conditions)
    elif gold.is_function:
        for column in (each for each in gold.columns.all if each not in used):
            fact = _of_free_column(replace(column, values={}), gold, is_used=False)
            fact.keys = {e: n for e, n in fact.keys.items() if e in words.stems(column.label)}
            yield fact
    yield _of_spelling(gold)
    if gold.find(exp.Group) and not any(
        e.find(exp.Count) for n in conditions for e in gold.parts(n)
    ):
        text = "There is no minimum number of records: even one is enough to be listed."
        fact = Fact.of("a minimum", text, Aspect.BOUND, reach=Reach.BOTH).negative()
        yield fact.link(NAMED, "minimum handful").link(RELATED, "small reliable sample least")


def about(fact: Fact, node: exp.Expr, gold: Gold) -> Fact:
    """Links a fact to the columns and the values of a part of the gold."""
    fact.sql = shape(node)
    own = {gold.column(each) for each in node.walk()}
    for column in gold.columns_in(node):
        # The blank facts speak for a test of NULL.
        fact.link_stems(column.keys(1.0 if column in own and not node.find(exp.Null) else 0.55))
    named = (e.output_name for e in node.find_all(exp.Literal, exp.Column))
    fact.link(RELATED, *named)
    if any(isinstance(each, exp.Count) for each in gold.parts(node)):
        fact.link(
            RELATED, "minimum occurrences many often couple handful rare twice hardly", *gold.tables
        )
    return fact


def _of_condition(named: exp.Expr, gold: Gold, speaker: Speaker) -> Iterator[Fact]:
    node = gold.expanded(named).unnest()
    lead = _TAKE[gold.action]
    if (output := named.find_ancestor(exp.Filter)) and output.find_ancestor(exp.Alias):
        lead = f"For the {speaker.label(output.find_ancestor(exp.Alias) or output)}, count"
    elif named.find_ancestor(exp.Not):
        lead = "Leave out any that has one of"
    elif named.find_ancestor(exp.Index):
        lead = "The rule holds only among"
    said, rule, column = (
        speaker.say(node),
        None,
        gold.column(node.this) if isinstance(node.this, exp.Expr) else None,
    )
    flag = gold.column(node.this if isinstance(node, exp.Not) else node)
    if flag:
        said, column = f"{flag.label} is {str(not isinstance(node, exp.Not)).lower()}", flag
    elif rank := next((e for e in gold.parts(node) if isinstance(e, _RANKS)), None):
        said = said.replace(speaker.say(node.this), speaker.say(rank.parent), 1)
    elif column and isinstance(node, exp.Is) and not node.args.get("negate") and column.when_blank:
        said += f" ({column.when_blank.rstrip('.;').replace('NULL', 'as it is')})"
    elif column and (kept := _kept_values(node, column)):
        values = dict(zip(kept, kept, strict=True)) | column.values
        barred = [gloss for value, gloss in values.items() if value not in kept]
        said = f"{column.label} is {listed((values[each] for each in kept), 'or')}"
        said += f", not {listed(barred, 'or')}" * (0 < len(barred) <= _MOST_LISTED)
        rule = rules.among(gold.action, values, kept) if decides_rows(named) else None
    fact = Fact.of(UNNAMED, f"{lead} those where the {_with_days(said)}.", Aspect.SCOPE)
    about(fact, node, gold).rule = rule
    if column and isinstance(node, exp.Is) and not node.args.get("negate"):
        fact.link(SAID, column.label, column.when_blank)
    fact.subject = f"the {column.label}" if column else fact.subject
    if re.search(_WEEKDAY, node.sql("postgres"), re.IGNORECASE):
        fact.aspects.add(Aspect.WEEKDAYS)
        fact.link(NAMED, "weekend weekday", *_DAYS)
    elif re.search(r"(?i)\bhour\b", node.sql("postgres")):
        fact.link(NAMED, "window morning afternoon evening night")
    elif _is_on_dates(node, gold):
        fact.aspects.add(Aspect.PERIOD)
        fact.link(RELATED, "period year date month recent old")
    yield fact.link(SAID, *(f"{each:g}" for each in words.numbers(said)))
    if isinstance(node, _BOUNDS) and not named.find_ancestor(exp.Not):
        yield _of_bound(node, fact, gold, speaker)


def _kept_values(node: exp.Expr, column: Column) -> list[str]:
    if not isinstance(node, exp.EQ | exp.NEQ | exp.In) or node.args.get("query"):
        return []
    literals = node.expressions or [node.expression]
    if not all(each and each.is_string for each in literals):
        return []
    named = [each.name.strip().lower() for each in literals]
    if isinstance(node, exp.NEQ):
        others = [each for each in column.values if each not in named]
        return others if len(others) <= _MOST_LISTED else []
    return named


def _with_days(said: str) -> str:
    def days(found: re.Match[str]) -> str:
        number = int(found[2])
        return f"day is {listed(_DAYS[number : 8 if found[1] else number + 1], 'or')}"

    said = re.sub(r"(?:the )?(?:iso)?dow of [\w ]+? is (at least )?([0-7])\b", days, said)
    return said.removeprefix("the ")


def _is_on_dates(node: exp.Expr, gold: Gold) -> bool:
    return bool(re.search(_DATE, " ".join(e.sql("postgres") for e in gold.parts(node)), re.I))


def _of_bound(node: exp.Expr, condition: Fact, gold: Gold, speaker: Speaker) -> Fact:
    inclusive = not isinstance(node, exp.GT | exp.LT)
    line = node.expression if not isinstance(node, exp.Between) else None
    said = speaker.say(line) if line and not line.find(exp.Column, exp.Select) else ""
    if isinstance(node, exp.Between) and node.find(exp.Extract):
        text, numbers = "", []  # The hour 8 ends at nine, which is not what "inclusive" suggests.
    else:
        counts = "counts" if inclusive else "does not count"
        text = f"Exactly {said} {counts}." if said else f"One that is exactly on the line {counts}."
        if said and (column := gold.column(node.this)):
            text = f"One whose {column.label} is exactly {said} {counts}."
        numbers = list(words.numbers(speaker.say(node)))
    fact = Fact.of(condition.subject, text, Aspect.BOUND, reach=Reach.ASPECT)
    fact.answers *= bool(text)
    fact.keys, fact.part_of = dict(condition.keys), condition
    fact.link(NAMED, said)
    if text and decides_rows(node):
        fact.rule = rules.bounded(gold.action, numbers, inclusive=inclusive)
    return fact


def _of_free_column(column: Column, gold: Gold, *, is_used: bool) -> Fact:
    if is_used:
        text = f"Leave nothing out on account of its {column.label}"
    else:
        text = f"The {column.label} makes no difference, and "
        text += (
            "is left as it is"
            if gold.action == "change" and column.table in gold.tables
            else "plays no part in this"
        )
    if 1 < len(column.values) <= _MOST_LISTED and not any(
        map(words.numbers, column.values.values())
    ):
        text += f": {listed(column.values.values())} are treated alike"
    fact = Fact.of(f"the {column.label}", f"{text}.", Aspect.SCOPE).negative()
    if is_used:
        fact.reach = Reach.BOTH
    else:
        fact.aspects.add(Aspect.FORMULA)
    fact.link_stems(column.keys(0.4 if is_used and column.is_amount else 1.0))
    # "Average" alone does not name the average wind speed.
    label = words.stems(column.label) - VAGUE
    fact.keys |= {stem: fact.keys[stem] * (1 if len(label) == 1 else 0.75) for stem in label}
    if column.table not in gold.tables:
        fact.keys = {
            e: n * (0.9 if n > RELATED or e in label else 0.6) for e, n in fact.keys.items()
        }
    if not column.is_amount:
        fact.rule = rules.indifferent(gold.action)
    elif not is_used:
        fact.rule = rules.irrelevant
    return fact


def _of_time(gold: Gold, conditions: list[exp.Expr]) -> Iterator[Fact]:
    every = rules.indifferent(gold.action)
    if not gold.has(_WEEKDAY):
        text = "Every day of the week counts alike, weekends and holidays included."
        yield Fact.on(Aspect.WEEKDAYS, "the days of the week", text, every).negative()
    if not any(_is_on_dates(each, gold) for each in conditions):
        text = (
            "Take all the data that is on record, whatever its date, and not just a recent period."
        )
        yield Fact.on(Aspect.PERIOD, "the period", text, rules.all_time).negative()
    else:
        dated = (
            gold.columns_in(each)
            for each in conditions
            if _is_on_dates(each, gold) and not each.find(exp.Select)
        )
        which = listed(dict.fromkeys(column.label for each in dated for column in each)) or "terms"
        text = f"Dates matter only for the {which}. Otherwise take all that is on record."
        yield Fact.on(Aspect.PERIOD, "the period", text).general()
    for node in gold.find(exp.Sub, exp.Anonymous, *_BOUNDS):
        dates = [e.name for e in node.find_all(exp.Literal) if re.match(r"\d{4}-\d\d-", e.name)]
        if dates and not isinstance(node, _BOUNDS):
            yield Fact.on(Aspect.TODAY, "today’s date", f"Take today to be {dates[0]}.")
            return
    if gold.has(r"now \(|current_date|current_timestamp"):
        yield Fact.on(Aspect.TODAY, "today’s date", "Count from the real date of today.")


def _of_spelling(gold: Gold) -> Fact:
    nodes = gold.find(exp.Lower, exp.Upper, exp.Trim, exp.ILike)
    columns = dict.fromkeys(column for node in nodes for column in gold.columns_in(node))
    if not columns:
        text = "Take names and values just as they are stored or given, with no tidying."
        return Fact.on(Aspect.SPELLING, "the spelling", text).negative()
    text = (
        f"Capitals and stray spaces make no difference in the {listed(e.label for e in columns)}: "
        "treat such spellings as the same."
    )
    for case, kind in (("lower", exp.Lower), ("upper", exp.Upper)):
        if gold.result and any(isinstance(e.unalias(), kind) for e in gold.result.selects):
            text += f" Show it in {case} case."
    return Fact.on(Aspect.SPELLING, "the spelling", text).link(BACKGROUND, text)
