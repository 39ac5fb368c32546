"""What the result looks like, and how its figures are worked out."""

import re
from collections.abc import Iterable, Iterator

from sqlglot import exp

from birdplay.players.users.scripted import rules, words
from birdplay.players.users.scripted.aspects import Aspect
from birdplay.players.users.scripted.fact import BACKGROUND, NAMED, RELATED, SAID, Fact, Reach
from birdplay.players.users.scripted.gold import Gold
from birdplay.players.users.scripted.plain_sql import Speaker, listed, resolved, shape
from birdplay.players.users.scripted.row_facts import about

_UNIT = re.compile(
    r"\b(?:in|as) (?:a |whole |calendar )?"
    r"(euros|pounds|dollars|cents|[kMG]Wh?|percent(?:age)?|seconds|minutes|hours|days|weeks|months"
    r"|years|(?:kilo|milli)?(?:metres|meters|grams|watts)|miles|degrees|[µu]mol/L|mg/dL)\b"
)
_SCALING: dict[type, str] = {exp.Mul: "Multiply by", exp.Div: "Divide by"}
_EXTRAS = words.stems("rank position percentage share id code")


def result_facts(gold: Gold, speaker: Speaker, requests: str) -> Iterator[Fact]:
    """`requests` are the clear one and the one at hand, which may name a unit."""
    select = gold.result.find(exp.Select) if gold.result else None
    outputs = list(gold.result.selects) if gold.result and not gold.result.is_star else []
    if select and gold.result:
        if outputs:
            yield from _of_columns(outputs, gold, speaker)
        yield from _of_grain(select, gold, speaker)
        yield from _of_order(gold.result, gold, speaker)
        yield from _of_aggregates(outputs, gold, speaker)
    yield from _of_numbers(outputs, gold, speaker, requests)
    yield from _of_expressions(gold, speaker)


def _stems(nodes: Iterable[exp.Expr], gold: Gold, speaker: Speaker) -> set[str]:
    texts = (
        " ".join([speaker.label(node), node.output_name, *(e.label for e in gold.columns_in(node))])
        for node in nodes
    )
    return set(words.stems(" ".join(texts)))


def _of_columns(outputs: list[exp.Expr], gold: Gold, speaker: Speaker) -> Iterator[Fact]:
    labels = listed(map(speaker.label, outputs))
    text = f"Show just the {labels}{', in that order' * bool(outputs[1:])}, and nothing else."
    own = _stems(outputs, gold, speaker)
    others = {e for column in gold.columns.all for e in words.stems(column.label)} | _EXTRAS
    others = {each for each in others if not words.likeness(each, own)}
    others -= words.stems(" ".join(gold.columns.tables))
    yield Fact.on(Aspect.COLUMNS, "the columns", text, rules.shown(others)).link(RELATED, labels)
    if gold.is_query:
        text = "Call the columns whatever you like. Only their order and what is in them matter."
    else:
        text = f"Call the columns {listed(each.output_name for each in outputs)}."
    yield Fact.on(Aspect.HEADERS, "the headings", text)
    text = "Give plain values, as they are stored or worked out, with no symbols or formatting."
    if not gold.has(r"to_char|format|\|\||concat|printf|strftime|json\w*_(?:agg|object)"):
        yield Fact.on(Aspect.FORMAT, "the format", text).negative()
    for node in outputs:
        if (column := gold.column(node.unalias())) and not speaker.term_for(node):
            text = f"Show the {column.label} just as it is stored."
            fact = Fact.of(
                f"the {column.label}", text, Aspect.FORMAT, Aspect.SPELLING, reach=Reach.BOTH
            )
            if isinstance(node.unalias(), exp.Column):
                yield fact.link_stems(column.keys())


def _of_grain(select: exp.Select, gold: Gold, speaker: Speaker) -> Iterator[Fact]:
    keys = [
        resolved(e, select.selects) for e in (select.args.get("group") or exp.Group()).expressions
    ]
    each = listed(speaker.term_for(key) or _thing(key, gold, speaker) for key in keys)
    if keys:
        text = f"I want one row for each {each}, in a single list, and no further split."
    elif any(
        not e.find_ancestor(exp.Window) for s in select.selects for e in s.find_all(exp.AggFunc)
    ):
        text = "I want a single row for everything together, with no breakdown."
    else:
        text = "I want one row for each that qualifies, in a single list, with no grouping."
    yield Fact.on(Aspect.GRAIN, "the rows", text).link(BACKGROUND, each)
    if keys and select.args.get("where") and not gold.find(exp.Window):
        text = "Leave rows out first, and group after: each figure rests only on those that count."
        yield Fact.on(Aspect.FILTER_FIRST, "what the figures rest on", text)
    if not gold.has("rollup|cube|grouping|union"):
        text = "There is no need for a row of totals."
        yield Fact.on(Aspect.TOTALS, "a row of totals", text, rules.unwanted).negative()
    for node in gold.find(exp.Distinct):
        what = listed(_thing(e, gold, speaker) for e in node.expressions)
        text = f"Count each {what} once." if what else "List each one only once."
        fact = Fact.on(Aspect.DUPLICATES, "duplicates", text).link(SAID, what)
        fact.sql = shape(node.parent if what and node.parent else node)
        yield fact
    if not gold.find(exp.Distinct):
        text = f"Each {each} appears once. " if keys else "Each one that qualifies appears once. "
        text *= bool(keys) or not select.args.get("joins") or bool(gold.find(exp.Exists))
        if any(e.find(exp.Count, exp.Sum) for e in select.selects):
            text += "Within a figure every record counts, so there is no need to remove duplicates."
        text = text.strip() or "There is no need to remove duplicates."
        yield Fact.on(Aspect.DUPLICATES, "duplicates", text).negative()


def _thing(key: exp.Expr, gold: Gold, speaker: Speaker) -> str:
    return (
        re.sub(r" (?:id|name)$", "", speaker.label(key)) if gold.column(key) else speaker.label(key)
    )


def _of_order(query: exp.Query, gold: Gold, speaker: Speaker) -> Iterator[Fact]:
    order, limit = query.args.get("order"), query.args.get("limit")
    if order:
        fact = Fact.on(
            Aspect.ORDER, "the order", f"Sort by {speaker.sorting(order, query.selects)}."
        )
        first = order.expressions[0]
        key = resolved(first.this, query.selects)
        rest = [
            e for e in query.selects if e.output_name != key.output_name and not speaker.is_text(e)
        ]
        fact.rule = rules.sorted_by(
            _stems(rest, gold, speaker) - _stems([key], gold, speaker),
            is_text=speaker.is_text(key),
            descending=bool(first.args.get("desc")),
        )
        fact.sql = shape(order)
        yield fact
    else:
        yield Fact.on(Aspect.ORDER, "the order", "Any order is fine.", rules.unwanted).negative()
    count = speaker.say(limit.expression or limit.args.get("count")) or "1" if limit else ""
    if limit:
        fact = Fact.on(Aspect.LIMIT, "the limit", f"Just the first {count}.")
        fact.rule = rules.numbered(float(count)) if count.isdecimal() else None
        fact.sql = shape(limit)
        if order:
            key = resolved(order.expressions[0].this, query.selects)
            text = f"Rank them by {speaker.label(key)} alone, with no adjustment."
            ranking = Fact.of("the ranking", text, Aspect.FORMULA)
            fact.rests_on.append(ranking)
            yield ranking.link(NAMED, "rank judged relative").link(RELATED, "top best worst")
    else:
        text = "I want all that qualify, with no limit on their number."
        fact = Fact.on(Aspect.LIMIT, "the limit", text).negative()
    yield fact
    ranks = [e for e in gold.find(exp.Window) if isinstance(e.this, exp.Rank | exp.DenseRank)]
    if order and order.expressions[1:]:
        later = exp.Order(expressions=[each.copy() for each in order.expressions[1:]])
        text = f"On a tie, go by {speaker.sorting(later, query.selects)}."
    elif limit:
        text = "On a tie either will do, but add no extra rows for it."
    elif ranks:
        text = "If several tie, keep them all."
    else:
        text = "Ties do not matter: list them all, in either order."
    fact = Fact.on(Aspect.TIES, "ties", text)
    fact.sql = shape(ranks[0] if ranks and not limit else order or "")
    yield fact


def _of_aggregates(outputs: list[exp.Expr], gold: Gold, speaker: Speaker) -> Iterator[Fact]:
    for output in outputs:
        parts = list(gold.parts(output))
        found = [each for each in parts if isinstance(each, exp.AggFunc)]
        shares = any(isinstance(e, exp.Div) and e.right.find(exp.AggFunc) for e in parts)
        match found[0] if found else None:
            case exp.Sum() | exp.Count() if shares:
                how = (
                    "it pooled: add up each side over all its rows and then divide, not an average"
                )
            case exp.Count():
                of = (
                    f" of the {gold.tables[0]}"
                    if len(gold.tables) == 1 and found[0].this.is_star
                    else ""
                )
                how = f"a plain count{of}, one total, not an average or a daily rate"
            case exp.Sum():
                column = None if speaker.term_for(output) else gold.column(found[0].this)
                of = f" of the {column.label}" if column else ""
                how = f"a total{of}, summed over all the rows that count, not an average"
            case exp.Avg():
                how = "a plain average, the mean over all the rows that count, not weighted"
            case _:
                continue
        label = speaker.label(output)
        fact = Fact.on(Aspect.AGGREGATE, f"the {label}", f"For the {label}, I want {how}.")
        yield fact.link(SAID, label, how.partition(",")[0].removeprefix("a plain"))


def _of_numbers(outputs: list[exp.Expr], gold: Gold, speaker: Speaker, said: str) -> Iterator[Fact]:
    rounds = gold.find(exp.Round)
    for node in rounds:
        places = speaker.say(node.args.get("decimals")) or "0"
        text = f"Round to {places} decimal place{'s' * (places != '1')}."
        fact = Fact.on(Aspect.ROUNDING, "the rounding", text)
        fact.sql = shape(node)
        yield fact
    if rounds:
        text = "Round in the usual way, with halves going up, and only at the end."
        yield Fact.of("the way of rounding", text, Aspect.ROUNDING, reach=Reach.BOTH).link(
            NAMED, "half halves truncate intermediate"
        )
    if not rounds and not gold.has(r"round|trunc \("):
        text = "There is no need to round: leave the numbers as they come out."
        yield Fact.on(Aspect.ROUNDING, "the rounding", text, rules.unwanted).negative()
    for bound in gold.find(exp.Greatest, exp.Least):
        beyond = "below" if isinstance(bound, exp.Greatest) else "above"
        text = (
            f"Take {speaker.say(bound)}, so a value {beyond} that bound is replaced by it, with no "
            "error. Any number will do as the bound, and a blank one is ignored."
        )
        fact = Fact.on(Aspect.NEGATIVES, "the bound", text)
        fact.aspects |= {Aspect.BOUND, Aspect.ERRORS, Aspect.RETURNS}
        yield fact.link(SAID, beyond, "threshold minimum maximum cap floor lowest small")
    if not gold.has(r"greatest|least|check \("):
        text = "A negative value needs no special treatment: use it or show it as it is, uncapped."
        yield Fact.on(Aspect.NEGATIVES, "negative figures", text).negative()
    for output in outputs:
        parts, label = list(gold.parts(output)), speaker.label(output)
        columns = gold.columns_in(output)
        factors = [e.name for e in parts if e.is_number and isinstance(e.parent, exp.Mul)]
        stored = {unit for column in columns for unit in _UNIT.findall(column.meaning)}
        divides = any(isinstance(e, exp.Div) and not e.right.is_number for e in parts)
        if divides and {"100", "100.0"}.intersection(factors):
            how = "a percentage, on a scale of 0 to 100, not a fraction or an amount"
        elif (named := _UNIT.findall(said)) and not _is_a_label(output, gold):
            how = f"in {named[0]}"
        elif divides:
            how = "a plain ratio or fraction, not multiplied by 100 into a percentage"
        elif any(each.is_amount for each in columns):
            units = stored - {"percent"}
            how = f"in {units.pop()}" if len(units) == 1 else "in the unit in which it is stored"
        else:
            continue
        yield Fact.on(
            Aspect.UNITS, f"the {label}", f"Give the {label} {'as ' * (how[0] == 'a')}{how}."
        ).link(RELATED, label, how)


def _is_a_label(output: exp.Expr, gold: Gold) -> bool:
    column = gold.column(output.unalias())
    return column is not None and not column.is_amount


def _of_expressions(gold: Gold, speaker: Speaker) -> Iterator[Fact]:
    for node in gold.find(exp.Alias):
        if isinstance(node.this, exp.Predicate) or not node.this.find(exp.Func, exp.Binary):
            continue
        if not isinstance(node.this, exp.Count) and not node.this.find(exp.Rank, exp.RowNumber):
            label = speaker.name(node.alias)
            fact = Fact.of(f"the {label}", f"The {label} is {speaker.say(node)}.", Aspect.FORMULA)
            fact.names = [label]
            yield about(fact, node.this, gold).link(SAID, label)
    for case in gold.find(exp.Case):
        verb = _SCALING.get(type(case.parent), "Take")
        text = f"{verb} {speaker.say(case).removeprefix('(').removesuffix(')')}."
        subject = listed(each.label for each in gold.columns_in(case))
        yield about(Fact.of(f"the {subject}", text, Aspect.FORMULA, Aspect.UNITS), case, gold)
