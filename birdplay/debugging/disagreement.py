"""Say why one verdict passes a submission that the other fails."""

from birdplay.grading.verdict import Cause, Verdict
from birdplay.runs import failures

_OFFICIAL_OVERLOOKS = {
    Cause.DUPLICATES: "does not count duplicates",
    Cause.ROW_ORDER: "ignores the order of rows here",
    Cause.COLUMN_ORDER: "takes columns in any order",
    Cause.PRECISION: "rounds numbers, and drops the time of day",
    Cause.TYPES: "converts them before it compares",
}
_REWRITES = "rewrites both queries and their values before it compares them, which hides this"


def disagreement(verdict: Verdict) -> str:
    """Whole sentences. It is blank if the two verdicts agree."""
    if not verdict.decided or verdict.official == verdict.strict:
        return ""
    failing = "strict" if verdict.official else "official"
    said = f"The {failing} verdict fails it"
    if not verdict.cause or verdict.error:
        return f"{said} because it runs only once the official grader has rewritten it."
    why = failures.sentence(verdict.cause)
    said = f"{said}: {why[0].lower()}{why[1:]}."
    if verdict.strict:
        return said
    usual = _REWRITES if verdict.compared_sql else "overlooks this"
    return f"{said} The official one {_OFFICIAL_OVERLOOKS.get(verdict.cause, usual)}."
