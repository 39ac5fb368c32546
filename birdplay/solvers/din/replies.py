"""Read DIN-SQL's links and classes, and word them for a script."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from birdplay.db.catalog import Table, literal
from birdplay.llm.replies import Reply, UnusableReplyError
from birdplay.solvers.stages.outputs import Columns, Notes
from birdplay.solvers.stages.replies import read_prose, whole_lines
from birdplay.solvers.stages.schema import names_of, plain
from birdplay.solvers.stages.script import Script

EASY, NON_NESTED, NESTED = "EASY", "NON-NESTED", "NESTED"
_MOST_ITEMS = 100
_LABEL = r"(non[\W_]?nested|nested|easy)\b"
_LABELLED = re.compile(rf"(?i)\b(?:class|label)\w*(?: is)?\W{{0,9}}{_LABEL}")
_SHOUTED = re.compile(r"\b(NON[\W_]?NESTED|NESTED|EASY)\b")
_STEPS = re.compile(r"(?i)sub[-_ ]?questions\W{0,3}:\**")
_BULLET = re.compile(r"(?m)^[ \t]*(?:[-*•]|\d+[.)])[ \t]+(.+)")
_LINKS = re.compile(r"(?i)links\W{0,3}:[*`\s]{0,9}(?=\[)")
# An apostrophe inside a word opens nothing.
_TOKEN = re.compile(r"""(?<!\w)(?:'(?>[^'\n]|'')*+'|"[^"\n]*+"|`[^`\n]*+`)|.""", re.DOTALL)


def read_links(reply: Reply) -> tuple[str, ...]:
    text = reply.text
    starts = [each.end() for each in _LINKS.finditer(text)] or [text.rfind("[")]
    if starts[-1] >= 0 and (items := _items(text[starts[-1] :])) is not None:
        return items
    read_prose(reply)
    raise UnusableReplyError("It holds no list of links in brackets.")


def read_class(reply: Reply) -> Notes:
    text = whole_lines(reply)
    labels = _LABELLED.findall(text) or _SHOUTED.findall(text) or [text.strip(" .*\"'`")]
    after = _STEPS.split(text)[1:][-1:] or [""]
    steps = _items(after[0].strip()) or _BULLET.findall(after[0])
    steps = [each.strip(" \"'") for each in steps if not _LABELLED.match(each.strip("* "))]
    found = Notes(label=label_in(labels[-1]), items=tuple(dict.fromkeys(steps))[:_MOST_ITEMS])
    if not found.label and not found.items:
        read_prose(reply)
        raise UnusableReplyError("It names no class.")
    return found


def label_in(text: str) -> str:
    """However it is spelt, or a blank."""
    letters = re.sub(r"[\W_]", "", text).upper()
    return {"EASY": EASY, "NONNESTED": NON_NESTED, "NESTED": NESTED}.get(letters, "")


def linked(items: Sequence[str], tables: Sequence[Table]) -> Columns:
    """A join's two columns are linked too. What is not a column is passed on as it was written.

    A column needs no table before it, unless another has its name.
    """
    known = {
        name: (table.sql_name, column.sql_name)
        for table in tables
        for column in table.columns
        for name in (f"{each}.{plain(column.name)}" for each in names_of(table))
    }
    bare = Counter(plain(column.name) for table in tables for column in table.columns)
    known |= {name: each for each in known.values() if bare[name := plain(each[1])] == 1}
    named = {known.get(plain(side)) for item in items for side in re.split("=|->", item)}
    kept = {
        table.sql_name: own
        for table in tables
        if (
            own := tuple(c.sql_name for c in table.columns if (table.sql_name, c.sql_name) in named)
        )
    }
    others = tuple(dict.fromkeys(each for each in items if plain(each) not in known))
    return Columns(kept=kept, advisory=True, links=others)


def listed(links: Columns) -> str:
    columns = (f"{table}.{each}" for table, own in links.kept.items() for each in own)
    return f"[{', '.join([*columns, *links.links])}]"


def scripted_links(script: Script) -> str:
    values = (literal(each) for each in script.values())
    links = Columns(kept={t: tuple(own) for t, own in script.columns().items()}, links=(*values,))
    return f"I link the columns and values that my guess needs.\nLinks: {listed(links)}"


def scripted_class(script: Script, links: Columns) -> str:
    if len(re.findall(r"(?i)\bselect\b", script.query(links.kept, advisory=True))) > 1:
        return f"Class: {NESTED}\nSub-questions:\n- Which rows does the inner query give?"
    return f"Class: {NON_NESTED if len(links.kept) > 1 else EASY}"


def _items(text: str) -> tuple[str, ...] | None:
    """Of the list with which the text begins. A comma in quotes or brackets splits nothing."""
    if not text.startswith("["):
        return None
    items, depth = [""], 0
    for token in _tokens(text[1:]):
        if token == "]" and not depth:
            return tuple(filter(None, (" ".join(e.split("\n")).strip() for e in items)))[
                :_MOST_ITEMS
            ]
        depth = max(0, depth + (token in ("(", "[")) - (token in (")", "]")))
        if token == "," and not depth:
            items.append("")
        else:
            items[-1] += token
    return None


def _tokens(text: str) -> Iterator[str]:
    return (each[0] for each in _TOKEN.finditer(text))
