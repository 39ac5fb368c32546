"""What a gold that changes the database touches, and what it leaves alone."""

import re
from collections.abc import Iterator

from sqlglot import exp

from birdplay.players.users.scripted import rules, words
from birdplay.players.users.scripted.aspects import Aspect
from birdplay.players.users.scripted.columns import spelled_out
from birdplay.players.users.scripted.fact import NAMED, RELATED, SAID, Fact
from birdplay.players.users.scripted.gold import Gold
from birdplay.players.users.scripted.plain_sql import Speaker, listed, shape
from birdplay.players.users.scripted.row_facts import about

# By pattern, since sqlglot gives up on many a definition.
_MADE = re.compile(
    r"(?i)create (?:or replace )?((?:unique )?index|(?:materialized )?view|table|function|procedure"
    r"|trigger) (?:if not exists )?([\w\"]+)"
)
_FUNCTION = re.compile(
    r"(?i)create (?:or replace )?(?:function|procedure) [\w.\" ]+? "
    r"\((?P<inputs>(?:[^()]|\([^()]*\))*)\)(?: returns (?P<returns>\w+))?"
)
_EVENTS = re.compile(
    r"(?i)create (?:or replace )?trigger \S+ (?:before|after|instead of) (.+?) on "
)
_KINDS = {
    "(big|small)?int|serial": "a whole number",
    "numeric|decimal|real|double|float": "a number, with decimals",
    "text|(var)?char": "text",
    "bool": "true or false",
    "timestamp": "a date and time",
    "table|setof": "rows",
    "void": "nothing",
}
_OF_OBJECTS = {
    "view": "It is an ordinary view, so it always shows the data as it is now, changes included.",
    "materialized view": "It is a stored snapshot.",
}


def change_facts(gold: Gold, speaker: Speaker) -> Iterator[Fact]:
    if gold.is_query:
        text = "I only want to see the result. Save nothing, and change nothing."
        yield Fact.on(Aspect.OBJECT, "saving the result", text).negative()
        return
    made = [(kind.lower(), name) for kind, name in _MADE.findall(gold.code)]
    for kind, name in made:
        if kind != "function" or not _EVENTS.search(gold.code):
            text = f"Make it a {kind} called {name}. {_OF_OBJECTS.get(kind, '')}".strip()
            fact = Fact.on(Aspect.OBJECT, f"the {kind}", text).link(RELATED, kind)
            fact.sql = shape(kind + name)
            yield fact
    changes = [*_of_rows(gold, speaker), *_of_columns(gold, speaker)]
    yield from changes
    yield from _of_function(gold, speaker)
    yield _of_the_rest(gold, speaker)
    for index in (e for e in gold.find(exp.Index) if gold.has("unique index")):
        keys = listed(speaker.say(each.this) for each in index.find_all(exp.Ordered))
        where = f" among those where the {speaker.say(e)}" if (e := index.find(exp.Where)) else ""
        text = f"No two may have the same {keys}{where}. Any others may, and so may blanks."
        yield Fact.on(Aspect.DUPLICATES, "duplicates", text)
        text = "The data that is there already keeps the rule, so change none of it."
        yield Fact.on(Aspect.EXISTING, "existing data", text)
    if any(isinstance(each.expression, exp.Query) for each in gold.find(exp.Insert)):
        text = "Add one new row for each that qualifies, with no grouping."
        yield Fact.on(Aspect.GRAIN, "the rows", text)
    if gold.find(exp.DML) and not gold.result and not gold.has(r"\blimit\b|\bvalues\b"):
        text = "Do it for all that qualify, with no limit on their number."
        yield Fact.on(Aspect.LIMIT, "the limit", text).negative()
    text = (
        "Just do what I asked, directly and for good. I need no backup, copy, log, preview, "
        "index, rows back or anything else with it."
    )
    yield Fact.on(Aspect.EXTRAS, "anything extra", text, rules.no_extras).negative()
    if events := _EVENTS.search(gold.code):
        said = re.sub(r"(?i)\bof (\w+)", lambda e: f"of the {speaker.name(e[1])}", events[1])
        fact = Fact.of(
            "when it acts", f"It should act on each {said.lower()}, and on nothing else."
        )
        fact.link(SAID, "insert update delete change edit correct new").sql = shape(events[1])
        yield fact
        text = "It applies from now on. Leave the data that is already there as it is."
        yield Fact.on(Aspect.EXISTING, "existing data", text, rules.unwanted).link(RELATED, "past")
    elif made:
        text = "If there is already one of that name, replace it."
        if gold.has("or replace|drop "):
            yield Fact.on(Aspect.EXISTING, "an earlier one", text)
    if gold.has(r"raise\s+exception|\bcheck \(|set not null|unique"):
        text = (
            "What breaks the rule must be refused outright with an error, not adjusted. Any "
            "wording will do."
        )
        yield Fact.on(Aspect.ERRORS, "errors", text).link(SAID, "reject refuse block cut silently")
    elif made:
        text = "Check nothing and raise no error: where there is no answer, a blank will do."
        yield Fact.on(Aspect.ERRORS, "errors", text, rules.unwanted).negative()


def _of_rows(gold: Gold, speaker: Speaker) -> Iterator[Fact]:
    pairs = [
        (e.this, e.expression, e) for update in gold.find(exp.Update) for e in update.expressions
    ]
    for insert in gold.find(exp.Insert):
        source = insert.expression
        rows = source.expressions[0].expressions if isinstance(source, exp.Values) else []
        values = source.selects if isinstance(source, exp.Query) else rows
        pairs += [(n, v, v) for n, v in zip(insert.this.expressions, values, strict=False)]
    for target, value, node in pairs:
        label = speaker.name(target.name)
        verb = "become" if node is not value else "be exactly" if value.is_string else "be"
        fact = Fact.of(
            f"the {label}", f"The {label} should {verb} {speaker.say(value)}.", Aspect.CHANGE
        )
        about(fact, node, gold).link(SAID, speaker.say(value))
        fact.link(RELATED, "rise" * isinstance(value, exp.Add), "drop" * isinstance(value, exp.Sub))
        if column := gold.columns.find(target.name):
            fact.link_stems(column.keys())
        yield fact


def _of_columns(gold: Gold, speaker: Speaker) -> Iterator[Fact]:
    for node in gold.find(exp.ColumnDef, exp.AlterColumn):
        if node.find_ancestor(exp.UserDefinedFunction):
            continue
        label, kind = speaker.name(node.name), node.args.get("kind") or node.args.get("dtype")
        default = node.args.get("default") or node.find(exp.DefaultColumnConstraint)
        said = [f"hold {_kind_of_value(kind.sql('postgres'))}"] if kind else []
        said += [f"be {speaker.say(default)} if none is given"] if default else []
        said += ["keep itself up to date"] * bool(node.find(exp.ComputedColumnConstraint))
        if node.args.get("allow_null") is False or node.find(exp.NotNullColumnConstraint):
            said.append("refuse a blank with an error")
        if said:
            fact = Fact.of(f"the {label}", f"The {label} should {listed(said)}.", Aspect.CHANGE)
            fact.aspects |= {Aspect.RETURNS, Aspect.ROUNDING, Aspect.FORMAT, Aspect.OBJECT}
            yield fact.link(NAMED, label, "type").link(SAID, *said)
    for node in gold.find(exp.CheckColumnConstraint, exp.Check):
        text = f"Allow only values where the {speaker.say(node.this)}, or blanks."
        fact = Fact.of("the values allowed", text, Aspect.BOUND, Aspect.ERRORS)
        fact.sql = shape(node.this)
        yield fact.link(NAMED, "allowed longest shortest zero accept").link(RELATED, text)


def _of_the_rest(gold: Gold, speaker: Speaker) -> Fact:
    targets = [e.this for update in gold.find(exp.Update) for e in update.expressions]
    targets += gold.find(exp.AlterColumn)
    touched = listed(dict.fromkeys(speaker.name(each.name) for each in targets))
    does = [f"change the {touched}"] * bool(touched)
    for verb, kind in (("delete those", exp.Delete), ("add to the", exp.Insert)):
        tables = (each.this.find(exp.Table) for each in gold.find(kind))
        does += [f"{verb} {spelled_out(table.name)}" for table in tables if table]
    text = (
        f"Only {listed(does) or 'make what I asked for'}. Everything else stays exactly as it is."
    )
    if gold.find(exp.Update, exp.Delete) and gold.find(exp.Where):
        text = text.replace(". Every", ", and only where it qualifies. Every")
    fact = Fact.on(Aspect.THE_REST, "what stays as it is", text)
    fact.rule = rules.untouched(words.stems(touched))
    for column in (each for each in gold.columns.all if each.table in gold.tables):
        fact.link(RELATED, column.label)
    return fact


def _of_function(gold: Gold, speaker: Speaker) -> Iterator[Fact]:
    header = _FUNCTION.search(gold.code)
    if header is None or (header["returns"] or "").lower() == "trigger":
        return
    inputs = []
    for declared in filter(str.strip, re.sub(r"\([^()]*\)", "", header["inputs"]).split(",")):
        name, _, rest = re.sub(r"(?i)^in ", "", declared.strip()).partition(" ")
        default = re.search(r"(?i)(?:default|=) (.+)", rest)
        optional = f", {default[1].replace(' ', '')} if left out" if default else ""
        # `p_airtemp` is likely to stand for the one column that has "airtemp" in its name.
        alike = [e for e in gold.columns.all if re.sub("^p_|_", "", name.lower()) in e.name]
        label = alike[0].label if len(alike) == 1 else speaker.name(name)
        inputs.append(f"{label} ({_kind_of_value(rest or name).split(',')[0]}{optional})")
    text = f"It takes, in this order: {listed(inputs)}." if inputs else "It takes no inputs."
    text += " They are in the units in which the data has them. Name them as you like." * bool(
        inputs
    )
    if not gold.has(r"\bfrom\b"):
        alone = "It works from the values that it is given, and reads and stores nothing."
        text += f" {alone}"
        fact = Fact.on(Aspect.SCOPE, "what it works on", f"{alone} Each call gives one result.")
        fact.aspects |= {Aspect.GRAIN, Aspect.EXTRAS}
        yield fact.link_stems(
            (each, 2 * NAMED) for each in words.stems("table single row store save")
        )
    fact = Fact.on(Aspect.INPUTS, "the inputs", text).link(NAMED, *inputs)
    fact.aspects.add(Aspect.UNITS)
    yield fact
    if header["returns"]:
        text = f"It should give back {_kind_of_value(header['returns'])}"
        text += ", or a blank where something that it needs is missing." if gold.tables else "."
        yield Fact.on(Aspect.RETURNS, "the result", text).link(RELATED, "return value single")


def _kind_of_value(sql_type: str) -> str:
    name = sql_type.strip().lower()
    return next((kind for start, kind in _KINDS.items() if re.match(start, name)), f"a {name}")
