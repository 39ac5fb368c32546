"""Say what one edit changes, as a teacher would."""

import re

from birdplay.debugging.explaining.phrases import code, unqualified
from birdplay.debugging.repair.edit import Edit, EditKind
from birdplay.tasks.dataset import Dialect

_VERBS = {
    "SELECT": "selects",
    "FROM": "reads",
    "ON": "joins on",
    "WHERE": "filters on",
    "GROUP BY": "groups by",
    "HAVING": "keeps only the groups with",
    "ORDER BY": "sorts by",
    "SET": "sets",
}
_LINK = re.compile(r"(?i)^(?:,|(?:and|where|having|on|(?:group|order)\s+by)\b)\s*|\s*(?:,|\band)$")
_WHOLE_CLAUSE = re.compile(r"(?i)(?:\w+\s+){0,3}(?:join|from|limit|offset|fetch|distinct)\b|or\b")
_LITERAL = re.compile(r"'(?:[^']|'')*'|\b\d[\d.]*")
_SET_OPERATOR = re.compile(r"(?i)(?:union|intersect|except)(?:\s+all)?")
_LAST_JOIN = re.compile(r"(?i)\s+(?:(?:inner|left|right|full|cross|outer)\s+)*join$")
_CONDITIONS = ("WHERE", "HAVING", "ON")
_WITHIN_A_CONDITION = (EditKind.OPERATOR, EditKind.ARITHMETIC)
_LONGEST_CONTEXT = 70
# What the answer has, what takes its place, and the rule of SQL that a teacher would add.
_RULES = (
    (
        r"\|\||\bconcat\w*\(",
        r"^[^()]*,",
        "It runs together what the gold keeps in separate columns.",
    ),
    (r"\w'\w", r"\w''\w", "An apostrophe inside a string must be doubled."),
    (r"(?:=|<>)\s*null\b", r"\bis\b", "A comparison with NULL is never true."),
    (r"^(?:inner\s+)?join\b", r"^left\b", "An inner join drops the rows that have no partner."),
    (r"^left\b", r"^(?:inner\s+)?join\b", "A left join keeps the rows that have no partner."),
    (
        r"count\s*\(\s*\*",
        r"count\s*\((?!\s*(?:\*|distinct|case))",
        "`COUNT(*)` counts every row, NULL or not.",
    ),
)


def said(edit: Edit, gold: str, *, shared: bool = False) -> str:
    """One sentence. If another edit is in the same item, this one names only its `shared` part."""
    if shared and 0 < len(edit.old_context) <= _LONGEST_CONTEXT:
        words = f"within {code(edit.old_context)} {_of_part(edit, gold)}"
    elif edit.kind is EditKind.LIMIT:
        words = _of_limit(edit)
    elif (edit.old and edit.new) or _changes_an_item(edit):
        words = _replaced(edit, gold)
    else:
        words = _lacked(edit, gold) if edit.new else _spare(edit, gold)
    if not edit.scope:
        return f"{words[0].upper()}{words[1:]}."
    return f"In {'a subquery' if edit.scope == 'subquery' else code(edit.scope)}, {words}."


def reminder(edit: Edit, dialect: str) -> str:
    """The rule of SQL behind the edit, or a blank."""
    old, new = edit.old_context or edit.old, edit.new_context or edit.new
    if dialect == Dialect.POSTGRES and re.search('"[^"]*"$', edit.old) and edit.new.endswith("'"):
        return "PostgreSQL reads double quotes as a name, and only single ones as a string."
    for had, needed, rule in _RULES:
        if (
            re.search(had, old, re.I)
            and re.search(needed, new, re.I)
            and not re.search(had, new, re.I)
        ):
            return rule
    return ""


def _of_part(edit: Edit, gold: str) -> str:
    if not edit.new:
        return f"it has {code(edit.old)}, which must go"
    if not edit.old:
        return f"it lacks {code(edit.new)}"
    return f"it has {code(edit.old)}{_instead(edit.old, edit.new, edit.new, gold)}"


def _changes_an_item(edit: Edit) -> bool:
    """As DISTINCT in `count(DISTINCT id)` does, which says little on its own."""
    contexts = edit.old_context, edit.new_context
    return all(contexts) and max(map(len, contexts)) <= _LONGEST_CONTEXT


def _replaced(edit: Edit, gold: str) -> str:
    old, new = _bare(edit.old_context or edit.old), _bare(edit.new_context or edit.new)
    # Where several edits fall in one item, what one alone makes of it is not the gold's text.
    is_mixed = not _holds(gold, new) and edit.new and _holds(gold, edit.new)
    if (max(len(old), len(new)) > _LONGEST_CONTEXT or is_mixed) and edit.old and edit.new:
        is_part, old, new = old != _bare(edit.old), _bare(edit.old), _bare(edit.new)
        if is_part:
            return f"{_place(edit)} has {code(old)}{_instead(old, new, new, gold)}"
    shown = new
    if edit.kind is EditKind.OPERATOR and (at := old.find(edit.old)) > 0 and new[:at] == old[:at]:
        shown = new[at:]
    elif edit.kind is EditKind.LITERAL and edit.clause in _CONDITIONS and edit.old:
        shown = new if len(_LITERAL.findall(old)) > 1 else edit.new or new
    is_misspelt = new.upper() in _VERBS
    verb = "has" if is_misspelt else _verb(edit, old)
    return f"it {verb} {code(old)}{_instead(old, new, shown, gold)}"


def _instead(old: str, new: str, shown: str, gold: str) -> str:
    has = "; the gold has" if _holds(gold, new) else ", but needs"
    if len(new) > _LONGEST_CONTEXT and len(old) > len(new) / 2 and new.count(old) == 1:
        return f"{has} {code(new.replace(old, '…'))}"
    return f"{has} {code(shown)}"


def _verb(edit: Edit, old: str) -> str:
    if old.upper() in ("AND", "OR"):
        return "combines its conditions with"
    if _SET_OPERATOR.fullmatch(old):
        return "combines its queries with"
    if _WHOLE_CLAUSE.match(old):
        return "has"
    if edit.clause == "SELECT" and edit.kind is not EditKind.COLUMNS:
        return "tests" if edit.kind is EditKind.FILTER and "(" not in old else "computes"
    if edit.clause == "FROM" and re.search(r"(?i)\son\s", old):
        return "joins"
    return _VERBS.get(edit.clause, "has")


def _lacked(edit: Edit, gold: str) -> str:
    new = code(bare := _bare(edit.new))
    if edit.kind is EditKind.DISTINCT:
        return f"it keeps duplicates; the gold drops them{_with(bare, gold)}"
    is_test = edit.clause in _CONDITIONS and edit.kind not in _WITHIN_A_CONDITION
    noun = f"{'join ' * (edit.clause == 'ON')}condition " * (
        is_test and not _WHOLE_CLAUSE.match(bare)
    )
    if not _holds(gold, bare):
        return f"it lacks {f'a {noun}' if noun else 'something '}that it needs, {new}"
    if noun or _WHOLE_CLAUSE.match(bare):
        return f"it lacks the gold’s {noun}{new}"
    match edit.kind:
        case EditKind.COLUMNS if edit.clause == "SELECT":
            return f"it leaves out {new}, which the gold selects"
        case EditKind.GROUPING:
            return f"it does not group by {new}; the gold does"
        case EditKind.ORDER if not edit.old_context:
            return f"it does not sort by {new}; the gold does"
    return f"{_place(edit)} lacks the gold’s {new}"


def _spare(edit: Edit, gold: str) -> str:
    old = code(bare := _bare(edit.old))
    if edit.kind is EditKind.DISTINCT:
        return f"it drops duplicates with {old}; the gold keeps them"
    if edit.clause == "FROM" and (table := _LAST_JOIN.sub("", bare)) != bare:
        return f"it also reads {code(table)}, which the gold does without"
    if edit.clause == "FROM" or _WHOLE_CLAUSE.match(bare):
        return f"it has {old}, which the gold does without"
    if edit.clause == "SELECT" and edit.kind is EditKind.COLUMNS:
        return f"it also selects {old}, which the gold leaves out"
    if edit.clause in _CONDITIONS and re.search(r"(?i)\bor\b", edit.old_context.replace(bare, "")):
        return f"it also accepts {old}; the gold does not"
    if edit.old_context and edit.new_context:
        return f"{_place(edit)} has {old}, which the gold does without"
    elsewhere = edit.clause in _CONDITIONS and _holds(gold, bare, parentheses=True)
    rest = "the gold tests that in another place" if elsewhere else "the gold does not"
    return f"it {_verb(edit, bare)} {old}; {rest}"


def _of_limit(edit: Edit) -> str:
    def whole(part: str, context: str) -> str:
        text = context or part
        keyword = "OFFSET" if edit.clause == "OFFSET" else "LIMIT"
        return code(text if text[:1].isalpha() else f"{keyword} {text}")

    old, new = whole(edit.old, edit.old_context), whole(edit.new, edit.new_context)
    if not (edit.old or edit.old_context):
        return f"it lacks the gold’s {new}"
    if not (edit.new or edit.new_context):
        return f"it has {old}, which the gold does without"
    return f"it has {old}; the gold has {new}"


def _place(edit: Edit) -> str:
    return f"its {edit.clause}" if edit.clause else "it"


def _with(sql: str, gold: str) -> str:
    return f" with {code(sql)}" if _holds(gold, sql) else ""


def _bare(sql: str) -> str:
    """Without the comma or the keyword that links it to its neighbours."""
    return _LINK.sub("", sql.strip()) or sql.strip()


def _holds(gold: str, sql: str, *, parentheses: bool = False) -> bool:
    """Apart from aliases, quotes, spacing and letter case. A join is always spelled anew."""

    def folded(text: str) -> str:
        words = re.findall(r'\w+|[^\s"`]', unqualified(text).casefold())
        return f" {' '.join(word for word in words if parentheses or word not in '()')} "

    mirrored = "=".join(sql.split(" = ")[::-1])
    is_join = bool(re.search(r"(?i)\b(?:join|on)\b", sql))
    return is_join or any(folded(each) in folded(gold) for each in (sql, mirrored))
