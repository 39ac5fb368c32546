"""Name the clause at fault in an answer, without the fix.

A hint is put together from the fixed phrases here and nothing else, so it cannot hold a value, a
name or an operator of the gold.
"""

from birdplay.debugging.explanation import Explanation
from birdplay.debugging.repair.edit import Edit
from birdplay.grading.verdict import Cause

_MOST_PLACES = 3
_CLAUSES = {
    "SELECT": "the SELECT list",
    "FROM": "the FROM clause",
    "ON": "a join’s condition",
    "LIMIT": "how many rows you keep",
    "OFFSET": "how many rows you keep",
    **{
        name: f"the {name} clause"
        for name in (
            "WITH",
            "WHERE",
            "GROUP BY",
            "HAVING",
            "ORDER BY",
            "WINDOW",
            "SET",
            "RETURNING",
        )
    },
}
_STAGES = {
    "Tables": "the FROM clause",
    "Joins": "the joins",
    "Filters": "the WHERE clause",
    "Groups": "the grouping",
}
_CAUSES = {
    **dict.fromkeys((Cause.TIE_ORDER, Cause.ROW_ORDER), "the ORDER BY clause"),
    **dict.fromkeys(
        (
            Cause.COLUMN_ORDER,
            Cause.EXTRA_COLUMNS,
            Cause.MISSING_COLUMNS,
            Cause.TYPES,
            Cause.PRECISION,
        ),
        "the SELECT list",
    ),
}
_NONE = (
    "No one clause was found to be at fault. Ask the user about the words of the request that you "
    "had to guess at."
)


def hint(found: Explanation | None, cause: Cause | None) -> str:
    """`found` is None if the search for a repair ran out of time."""
    if found and found.edits:
        places = list(dict.fromkeys(map(_place, found.edits)))
        *first, last = places[:_MOST_PLACES]
        named = f"{', at '.join(first)} and at {last}" if first else last
        rest = "There is more besides." if places[_MOST_PLACES:] else "The rest can stay as it is."
        return f"Look at {named}. {rest}"
    parting = next((each.name for each in (found.stages if found else ()) if each.parts), "")
    if place := _STAGES.get(parting) or (cause and _CAUSES.get(cause)):
        return f"Start with {place}. That may not be all."
    return _NONE


def _place(edit: Edit) -> str:
    clause = _CLAUSES.get(edit.clause, "the values or definitions that you write")
    within = "a subquery" if edit.scope == "subquery" else "a WITH query"
    return f"{clause} in {within}" if edit.scope else clause
