"""Recognise what kind of thing a question asks, in its respelled, lower-case words."""

import re
from enum import Enum, auto

from birdplay.players.users.scripted.question import Question


class Aspect(Enum):
    INPUTS = auto()
    RETURNS = auto()
    COLUMNS = auto()
    ORDER = auto()
    TIES = auto()
    ROUNDING = auto()
    NULLS = auto()
    DUPLICATES = auto()
    LIMIT = auto()
    UNMATCHED = auto()
    ZERO_DIVISION = auto()
    THRESHOLD = auto()
    FILTER = auto()
    GROUPING = auto()
    NAME = auto()
    CHANGE = auto()
    PERIOD = auto()
    FORMULA = auto()
    TOTALS = auto()


def any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(patterns)})\b")


def words_in(*patterns: re.Pattern[str]) -> list[str]:
    text = " ".join(each.pattern for each in patterns)
    return sorted(set(re.findall(r"(?<![\\a-z])[a-z]{3,}", text)))


FEW = r"(?:\w+ ){0,4}"
_SHOWN = "(?:outputs?|results?|report|shown?|display(?:ed)?|return(?:ed)?|see|print|list(?:ed)?)"
_EXTREME = r"(?:\w{2,}est|best|worst|most|least|top)"
_WITH_NONE = "(?:with|have|has|having|had) (?:no|zero)|without (?:a|an|any)|t have (?:a|an|any)"
_SMALL = r"(?:\d\d?|n|few|two|three|four|five|ten|twenty)"

# A strong cue decides the topic, whatever else the question names. A weak one only tips the scale.
STRONG = {
    Aspect.INPUTS: any_of("parameters?", "params?", "arguments?", "args", "inputs?", "signature"),
    Aspect.RETURNS: any_of(
        f"(?:return|result|output) (?:data )?type|type {FEW}returns?|does it (?:return|give back)"
    ),
    Aspect.COLUMNS: any_of(
        rf"(?:columns|fields) (?:\w+ ){{0,6}}"
        f"(?:{_SHOWN}|include|want|like|you need|expect|order|appear)",
        f"(?:{_SHOWN}|include|many|extra|other|additional|first|second|last) (?:columns?|fields?)",
        f"(?:put|come|go) {FEW}(?:before|after) the",
        f"column order|(?:order|sequence) {FEW}(?:columns|fields)|(?:add|need|want) {FEW}column",
    ),
    Aspect.ORDER: any_of(
        "sort(?! of)(?<!which sort)(?<!what sort)",
        "sorted|sorting|ordering|ascending|descending|asc|desc|arranged?|alphabetical(?:ly)?",
        "which way round|a to z|chronological(?:ly)?",
        "order(?:ed)? (?:by|them|the|matter|matters|rows|results|fine)",
        "(?:any|particular|specific|certain|row|preferred|date) order",
        "(?:what|which) order(?:$| (?:should|shall|do|would|is|are|you|to|the|they|i|for|of))",
        "(?:(?:the|by) |^)order$|(?:be|results|rows|them|it|list|list is) (?:ordered|ranked)",
        f"order (?:of|for) the (?:rows|results|list|lines)|{_EXTREME} (?:\\w+ ){{0,2}}first",
        "(?:comes?|go|goes|listed|appear|shown) (?:first|last)|(?:at the|on) (?:top|bottom)(?! of)",
        "(?:high|low|larg|small|old|new)(?:est)? to (?:high|low|larg|small|old|new)(?:est)?",
    ),
    Aspect.TIES: any_of(
        "ties?|tied|tie ?break(?:er|ing)?|(?:are|up|is|come out) (?:level|equal)(?! to)|a draw",
        f"(?:two|several|both|multiple) {FEW}(?:have|has|share|with|get|on) (?:\\w+ )?"
        "(?:the same|equal|identical)",
    ),
    Aspect.ROUNDING: any_of(
        "(?:^|(?:i|to|you|we|and|or|it|just) )round|(?<!way )round (?:to|it|them|the|up|down|off)",
        "rounded|unrounded|rounding|decimals?|precision|digits|dp|significant figures",
        "to the (?:nearest|penny|cent)|how precise(?:ly)?",
    ),
    Aspect.NULLS: any_of(
        "nulls?|missing(?! from)|blanks?|empty|absent|lacks?|lacking|unset|unspecified|unknown",
        f"(?:no|not|never|without|t) {FEW}(?:recorded|filled|known)|no {FEW}values?",
    ),
    Aspect.DUPLICATES: any_of(
        "distinct|duplicates?|duplicated|de ?duplicated?",
        "de ?dupe?|unique|twice|double count(?:ed)?",
        f"(?:count|counted|counts|appears?|listed|list|shows?) {FEW}(?<!least )once",
        f"the same {FEW}(?:times|more than once)|(?:count|number) of different",
    ),
    Aspect.LIMIT: any_of(
        f"how many {FEW}(?:do you|would you|should i|shall i|to) "
        f"(?:want|like|need|include|{_SHOWN})",
        f"how many {FEW}should (?:make|be (?:{_SHOWN}|on|in)|appear)",
        "(?:how many|number of) (?:results|rows)(?! must| does| needs?)",
        f"(?:top|bottom|leading|the first) {_SMALL}(?! (?:day|week|month|year)s)",
        "(?:only|just) the (?:top|winner)",
        "(?:(?:a|any|row) |^)limit(?! (?:it|this|the \\w+) to (?!the top))|cap the",
        "how long (?:a|should the|do you want the) list",
        "cut (?:it|the list) off|truncate the list",
    ),
    Aspect.UNMATCHED: any_of("unmatched|no matching|(?:left|inner|outer) join", _WITH_NONE),
    Aspect.ZERO_DIVISION: any_of(
        f"(?:divide|dividing|division) {FEW}(?:zero|0)|(?:denominator|divisor) {FEW}(?:zero|0)"
    ),
    Aspect.TOTALS: any_of(
        "(?:totals?|summary) (?:row|line)|(?:grand|overall) total|subtotals?|total at the"
    ),
}
WEAK = {
    Aspect.UNMATCHED: any_of("joins?|matching|even if|even those"),
    Aspect.NULLS: any_of(_WITH_NONE, "never (?:gave|had|given)"),
    Aspect.THRESHOLD: any_of(
        "threshold|cutoffs?|cut offs?|minimum|maximum|at least|at most|(?:more|less|fewer) than",
        "how (?:many|much|high|low|often|long|old|late|soon|far|big|large|small|recent)",
        "several|enough|below|above|inclusive|qualify|counts? as|exactly \\w+|boundary",
        "(?:small|low)est and (?:larg|high)est|range|bounds?|rejected|caps?",
    ),
    Aspect.FILTER: any_of(
        "filters?|filtered|filtering|excluded?|included?|restrict|restricted|only|ignored?|skip",
        f"(?:leave|left|throw|keep) {FEW}(?:out|off)",
        "criteria|conditions|which (?:rows|records|ones)",
        "(?<!the )(?<!a )count|counted|considered|apply to|applies to|all|every|narrow|limited to",
        "kept|particular|part of this|omit|drop|dropped|in or out|cover|regardless|both",
    ),
    Aspect.GROUPING: any_of(
        "grouped|grouping|group (?:by|the|them|on)",
        "granularity|aggregated?|(?:one|each) (?:row|line)",
        "per|separate|separately|(?:break|broken) (?:\\w+ )?down|split|breakdown",
    ),
    Aspect.LIMIT: any_of("how many|single|everyone|limit"),
    Aspect.PERIOD: any_of(
        "periods?|timeframe|time (?:range|frame|span|window)|date range|all time|dates|history",
        "(?:this|last|which|what|past|particular|whole|calendar) (?:few )?"
        "(?:year|month|week|quarter|day)s?",
    ),
    Aspect.FORMULA: any_of("formula|equation|calculation|calculated?|computed?|work(?:ed)? out"),
    Aspect.NAME: any_of("be named|be called|call it|what name"),
    Aspect.CHANGE: any_of("set to|changed?|updated?|new value|become|how much|raise|increase"),
    Aspect.COLUMNS: any_of(
        "columns?|fields?|shown|displayed|display|print|next to|alongside|ids?|code|headers?",
        f"(?:output|result|report) {FEW}(?:contain|include|show|look like|have)|in the {_SHOWN}",
        f"what {FEW}(?:see|show|display) (?:for|in|about)",
    ),
}

DEFINITION = any_of(
    "(?<!the )(?<!a )mean|means|meant|meaning|corresponds? to",
    "measured by|define|defined|definition|refers?|referring",
    "knowledge base|stands? for|formula",
    "(?:counts?|qualify|qualifies|consider|regard|class) as|qualify|interpret",
    "what makes|do you consider",
    "how (?:\\w+ ){1,7}(?:calculated?|computed?|measured?|work(?:ed)? out)",
    "(?:which|what) (?:\\w+ ){1,5}in mind|how do i (?:decide|determine|identify|tell|know)",
)
# A question on a term tends to be open, and one on a detail to propose something.
OPEN = any_of(
    "^(?:(?:and|so|by|from|in|to|at|on|for) )?(?:what|which|how|who)",
    "(?:me|us|know|clarify|confirm|say|specify) (?:what|which|how)",
)
# Offers something that the request does not ask for.
EXTRA = any_of(
    "as well|too$|also|in addition|additional|extra|besides|next to|alongside|along with the",
    "(?:i|to) add (?:a|an)|anything else|help to have",
)
VOCABULARY = words_in(*STRONG.values(), *WEAK.values(), DEFINITION, EXTRA)


def strong_aspects(question: Question) -> set[Aspect]:
    """Those of a preamble count only if the question itself has none."""
    found = {aspect for aspect, cue in STRONG.items() if question.asks_with(cue)}
    found = found or {aspect for aspect, cue in STRONG.items() if cue.search(question.text)}
    if Aspect.NULLS in found:
        found -= {Aspect.INPUTS}
    if found & {Aspect.INPUTS, Aspect.COLUMNS, Aspect.TIES}:
        # "In what order?" is then about them, and not about all the rows.
        found -= {Aspect.ORDER}
    return found


def weak_aspects(question: Question) -> set[Aspect]:
    found = {aspect for aspect, cue in WEAK.items() if question.asks_with(cue)}
    if question.asks_with(EXTRA) and Aspect.FILTER not in found:
        found.add(Aspect.COLUMNS)
    return found
