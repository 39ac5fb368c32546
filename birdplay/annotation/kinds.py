"""The types of ambiguity, each with a definition and an example."""

from typing import NamedTuple

SUFFIX = "_ambiguity"
KNOWLEDGE = "knowledge"
FOLLOW_UP_TYPES = ("constraint_change", "attribute_change", "topic_pivot", "result_based")


class Kind(NamedTuple):
    definition: str
    example: str
    topic: str = ""
    """Its term when it has no words. Only the types that are seldom critical have one."""


KINDS = {
    "semantic": Kind(
        "The words are vague, and need a threshold or a definition.",
        "“Recent orders”: of this week, or of this year?",
    ),
    "intent": Kind(
        "The request does not say what to do, or by what measure.",
        "“The top customers”: how many, and by visits or by spend?",
    ),
    "lexical": Kind("A word has several meanings.", "“Bills”: invoices, or banknotes?"),
    "syntactic": Kind(
        "The sentence can be parsed in several ways.",
        "“Orders of customers from 2020”: are the orders from 2020, or the customers?",
    ),
    "schema_linking": Kind(
        "The words fit several tables or columns.", "“The date”: ordered_at, or shipped_at?"
    ),
    "knowledge_linking": Kind(
        "The words point to a knowledge entry without naming it.",
        "“How well it sells”, where the knowledge base defines Units Sold.",
    ),
    "sort": Kind("The order of the rows is left open.", "Highest first, or lowest?", "order"),
    "decimal": Kind("The rounding is left open.", "Two places, or none?", "decimal"),
    "null": Kind(
        "What becomes of missing values is left open.", "Left out, or counted as 0?", "null"
    ),
    "join": Kind(
        "Whether rows without a match stay is left open.",
        "Are customers with no orders listed?",
        "join",
    ),
    "distinct": Kind(
        "Whether repeats count is left open.", "Each visit, or each visitor?", "distinct"
    ),
    "rank": Kind("How ties are ranked is left open.", "1, 1, 2, or 1, 1, 3?", "rank"),
    "divide_zero": Kind(
        "What a division by zero gives is left open.", "NULL, or 0?", "divide zero"
    ),
    KNOWLEDGE: Kind(
        "A knowledge entry that the answer needs is hidden, so the agent must ask for it.",
        "Body Mass Index is hidden, and Obese builds on it.",
    ),
}
