"""The wording by which a hint asks for a limit, an order or a bound."""

import re

from birdplay.players.users.scripted import words

IDLE = frozenset(
    """a about add all an and are at be been between by care column consider count counted do does
    filter for from give group had has have i in include is it just keep list look made make me
    mean means must need of on ones only or order our placed please record records restrict result
    results return row rows s should show sure t take that the their them those to use via want was
    we were where which who whose with you""".split()  # noqa: SIM905
)
NEGATION = (
    r"\b(?:do(?:es)?n.t|(?:is|are|was|were)n.t|not|no|never|without|except|exclud\w+|ignor\w+"
    r"|leav\w+ out|skip|drop|omit|remove)\b|!=|<>"
)
ALSO = r"\b(?:includ\w+|also|too|as well|even|plus|add)\b"
ONLY = r"\b(?:only|just)\b"
EVERY = r"\b(?:all|every(?:thing)?|any(?:thing)?)\b"
WHATEVER = (
    r"\b(?P<lead>(?:any|all(?: of)?|every|whatever|regardless of|irrespective of|no matter|ignor\w+"
    r"|(?:do not|don.t|no|without a|(?:remove|drop) the) filter(?: on| by)?)"
    r"(?: (?:the|its|their|our))?) (?=(?P<name>[a-z_]+)(?P<more>(?: [a-z_]+)?))"
)

HIGH = r"top|best|highest|largest|biggest|greatest|most(?: \w+)?"
LOW = r"bottom|worst|lowest|smallest|fewest|least(?: \w+)?"
BY_THE_QUERY = ("top", "best", "worst")
"""They mean the head of the query's own ranking, whichever way that runs."""
LIMIT = (
    rf"(?<!\bat )\b(?:(?P<end>{HIGH}|{LOW}|first|limit(?:ed)?(?: it)?(?: to)?)[ -](?P<rows>\d+)"
    rf"|(?P<rows2>\d+) (?P<end2>{HIGH}|{LOW}|rows?|results?|lines?)"
    rf"|(?:only|just|show|return|list)(?: me)?(?: the)? (?P<rows3>\d{{1,3}}))\b(?!\.\d)"
)
ONE = (
    r"\b(?:only|just) the (?:single )?(?P<end>top|best|worst|highest|lowest)"
    r"(?:[ -]\w+[^s\W]\b)?\s*$"
)
NO_LIMIT = r"\b(?:(?:no|without a|remove the|drop the) limit|all of them|(?:every|all the) rows?)\b"

DOWN = (
    r"\b(?:desc(?:ending)?|decreasing|reverse|z to a|high(?:est)? to low(?:est)?"
    r"|(?:highest|largest|biggest|most(?: \w+)?|best|latest|newest) first)\b"
)
UP = (
    r"\b(?:asc(?:ending)?|increasing|low(?:est)? to high(?:est)?"
    r"|(?:lowest|smallest|fewest|least(?: \w+)?|earliest|oldest) first)\b"
)
ALPHABET = r"\b(?:alphabetical(?:ly)?|a to z)\b"
SORT = r"\b(?:sort(?:ed)?|rank(?:ed)?|order(?:ed)?(?= (?:\w+ ){0,2}by\b))\b"

_NUMBER = r"[$€£]?(-?\d+(?:\.\d+)?)(?!\d|[.:-]\d)"
_BEFORE_A_NUMBER = {
    ">=": "at least|not? (?:less|fewer) than|>=",
    "<=": "at most|not? more than|up to|<=",
    ">": "(?:more|greater|higher|larger|bigger) than|above|over|>",
    "<": "(?:less|fewer|lower|smaller) than|below|under|<",
    "=": "equal to|equals|exactly|=",
}
_BOUNDS = {
    f"between {_NUMBER} and {_NUMBER}": r"BETWEEN \1 AND \2",
    rf"{_NUMBER}(?:\+|(?=( \w+)? or (?:more|above|over|higher)\b))": r">= \1",
    rf"{_NUMBER}(?=( \w+)? or (?:less|fewer|below|under|lower)\b)": r"<= \1",
    **{
        rf"(?<![a-z<>!])(?:{said}) ?{_NUMBER}": rf"{operator} \1"
        for operator, said in _BEFORE_A_NUMBER.items()
    },
}
_OR_BEYOND = r"\bor (?:more|above|over|higher|less|fewer|below|under|lower)\b(?! than)"


def in_digits(text: str) -> str:
    text = re.sub(r"[a-z]+", lambda word: words.in_digits(word[0]), text)
    return re.sub(r"\b([2-9])0[ -](\d)\b", r"\1\2", text)  # Twenty-five


def bounds(text: str) -> tuple[list[str], str]:
    """Each as SQL that follows a column, such as `> 3`, and then the text without them."""
    tests = []
    for said, test in _BOUNDS.items():
        if found := re.search(said, text):
            tests.append(found.expand(test))
            text = f"{text[: found.start()]} {text[found.end() :]}"
    return tests, re.sub(_OR_BEYOND, "", text) if tests else text
