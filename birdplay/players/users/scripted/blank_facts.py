"""What becomes of a row with a blank in it, or with no partner in another table."""

import re
from collections.abc import Iterator

from sqlglot import exp

from birdplay.players.users.scripted import rules, words
from birdplay.players.users.scripted.aspects import Aspect
from birdplay.players.users.scripted.columns import Column, spelled_out
from birdplay.players.users.scripted.fact import NAMED, RELATED, SAID, Fact, Reach
from birdplay.players.users.scripted.gold import Gold
from birdplay.players.users.scripted.plain_sql import Speaker, shape
from birdplay.players.users.scripted.row_facts import conditions_of, decides_rows

_OUT = {"read": "Leave out", "delete": "Keep", "change": "Leave alone"}


def blank_facts(gold: Gold, speaker: Speaker) -> Iterator[Fact]:
    conditions = list(filter(decides_rows, conditions_of(gold)))
    treated = []
    for column in gold.columns.all:
        if column.may_be_blank and gold.tables and not gold.is_function:
            text, counts, node = _treatment(column, conditions, gold, speaker)
            fact = Fact.of(f"a blank {column.label}", text, Aspect.BLANKS, reach=Reach.BOTH)
            fact.link_stems(column.keys())
            if column.table in gold.tables:
                fact.link(SAID, column.when_blank)
            else:
                fact.keys = dict.fromkeys(words.stems(column.label), RELATED)
            fact.rule = None if counts is None else rules.counted(gold.action, counts=counts)
            fact.sql, fact.is_negative = shape(node or ""), node is None
            if column.when_blank or node:
                fact.aspects.add(Aspect.UNMATCHED)
            treated += [text] * bool(node and node.find(exp.Null, exp.Coalesce))
            yield fact
            # A word that stands for a blank, as TBC may, asks about blanks all by itself.
            if node and (marks := re.findall(r"\b(?!NULL)[A-Z]{3,}\b", column.when_blank)):
                text = f"{marks[0]} is the same as a blank. {text}"
                yield Fact.of(fact.subject, text).link_stems(
                    (words.stem(e.lower()), 2.0) for e in marks
                )
    usual = f"{'Any other' if treated else 'A'} missing value needs no special treatment"
    if gold.find(exp.AggFunc):
        usual += ": it is skipped in a total or an average, and its row still counts."
    else:
        usual += ": whatever is worked out from it is just blank."
    if gold.is_function and gold.tables:
        usual = "Where nothing is found, or a value that it needs is missing, give back a blank."
    yield Fact.on(Aspect.BLANKS, "missing values", " ".join([*treated[:2], usual])).general()
    yield from _of_partners(gold)
    for node in gold.find(exp.Nullif):
        if node.expression.name == "0":
            text = "Where there is nothing to divide by, keep the row and leave the figure blank."
            fact = Fact.on(Aspect.ZERO_DIVISION, "division by zero", text)
            fact.sql = shape(node)
        else:
            what, value = speaker.say(node.this), speaker.say(node.expression)
            fact = Fact.of(f"the {what}", f"A {what} of {value} is no real value, so skip it.")
            fact.link(SAID, what, value)
        yield fact


def _treatment(
    column: Column, conditions: list[exp.Expr], gold: Gold, speaker: Speaker
) -> tuple[str, bool | None, exp.Expr | None]:
    """What is said, whether such rows count, and the part of the gold that settles it."""
    those, out = f"those with no {column.label}", _OUT[gold.action]
    for node in conditions:
        test = node.this.unnest() if isinstance(node, exp.Not) else node
        if isinstance(test, exp.Is) and gold.column(test.this) is column:
            if isinstance(node, exp.Not) or test.args.get("negate"):
                return f"{out} {those}.", False, node
            return f"It is only {those} that I mean.", None, node
    for node in gold.find(exp.Filter):
        if isinstance(test := node.expression.this, exp.Is) and gold.column(test.this) is column:
            label = speaker.label(node.find_ancestor(exp.Alias) or node)
            return f"The {label} is of all those where the {speaker.say(test)}.", None, test
    for node in gold.find(exp.Coalesce):
        if node.expressions and column in gold.columns_in(node.this):
            value = speaker.say(node.expressions[0])
            return (
                f"Where the {column.label} is missing, take it as {value} and keep the row.",
                True,
                node,
            )
    for node in conditions:
        is_plain = not node.find(exp.Or, exp.Select) and not any(
            isinstance(each, exp.AggFunc | exp.Case) for each in gold.parts(node)
        )
        if is_plain and column in gold.columns_in(node):
            return f"{out} {those}, since they cannot qualify.", False, node
    for join in gold.find(exp.Join):
        keys = [e.name.lower() for e in join.args.get("using") or join.find_all(exp.Column)]
        if not join.side and column.name in keys and column.table in gold.tables:
            return f"{out} {those}.", False, join
    for node in gold.find(exp.AggFunc):
        if column in gold.columns_in(node):
            text = f"Where the {column.label} is missing, skip it in the figure that needs it"
            return f"{text}, but leave the row in for the rest.", None, node
    targets = (each.this for update in gold.find(exp.Update) for each in update.expressions)
    for target in targets:
        is_within = column.name.partition(".")[0] == target.name.lower()
        if is_within and column.name.rpartition(".")[2] in shape(target.parent):
            return f"Where the {column.label} is missing, set it all the same.", None, target
    if named := next(
        (e for tree in gold.trees for e in tree.walk() if gold.column(e) is column), None
    ):
        return f"Where the {column.label} is missing, leave it blank and keep the row.", True, named
    return f"It makes no difference if there is no {column.label}: those count too.", True, None


def _of_partners(gold: Gold) -> Iterator[Fact]:
    select = gold.result.find(exp.Select) if gold.result else None
    joins = gold.find(exp.Join)
    for join in (each for each in joins if each.side):
        other = spelled_out(join.this.name)
        counts = any(e.find(exp.Count) for e in select.selects) if select else False
        text = f"Keep those that have no {other} at all" + ", and show 0 for them" * (
            counts and join.parent is select and not gold.find(exp.Nullif)
        )
        fact = Fact.on(Aspect.UNMATCHED, f"those with no {other}", f"{text}.")
        fact.link(NAMED, other).sql = shape(join)
        fact.rule = rules.counted(gold.action, counts=True)
        yield fact
    if not select or any(each.side for each in select.args.get("joins") or ()):
        return
    if group := select.args.get("group"):
        text = "One that has no such records at all gets no row, so leave it out."
        if any(each.find(exp.Filter, exp.Case) and each.find(exp.Count) for each in select.selects):
            text = (
                "Where a count comes to nothing, keep the row and show 0. Leave out only one that "
                "has no records at all."
            )
        fact = Fact.on(Aspect.UNMATCHED, "those with none", text)
        fact.link(RELATED, *(e.table for e in gold.columns_in(group)), *gold.tables)
    elif gold.has(r"not exists|not in \( select"):
        text = "One that has never had any such record qualifies too, so keep it."
        fact = Fact.on(Aspect.UNMATCHED, "those with none", text).link(RELATED, *gold.tables)
    elif joins or gold.has(r"\bexists\b"):
        text = "One that has no such records cannot qualify, so leave it out."
        fact = Fact.on(Aspect.UNMATCHED, "those with none", text).link(RELATED, *gold.tables)
    else:
        return
    fact.sql = next((shape(each) for each in reversed(joins) if not each.side), "")
    yield fact
