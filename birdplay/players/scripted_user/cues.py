"""Recognise what kind of thing a question asks, in its respelled, lower-case words."""

import re
from enum import Enum, auto


class Aspect(Enum):
    INPUTS = auto()
    RETURNS = auto()
    COLUMNS = auto()
    ORDER = auto()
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


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(patterns)})\b")


_FEW = r"(?:\w+ ){0,4}"
_SHOWN = (
    "(?:outputs?|results?|report|show|shown|display|displayed|return|returned|see|include|list)"
)
_EXTREME = (
    "(?:highest|lowest|largest|smallest|biggest|newest|oldest|latest|earliest|best|worst|most)"
)
_WITH_NONE = "(?:with|have|has|having) no|without (?:a|an|any)|t have (?:a|an|any)"

# A strong cue decides the topic, whatever else the question names. A weak one only tips the scale.
STRONG = {
    Aspect.INPUTS: _any("parameters?", "params?", "arguments?", "args", "inputs?", "signature"),
    Aspect.RETURNS: _any(
        f"(?:return|result|output) {_FEW}type",
        f"type {_FEW}returns?",
        "does it (?:return|give back)",
    ),
    Aspect.COLUMNS: _any(
        rf"(?:columns|fields) (?:\w+ ){{0,6}}(?:{_SHOWN}|want|like|need|expect|order|appear)",
        f"(?:{_SHOWN}|many|extra|other) (?:columns|fields)",
        "column order",
        f"order {_FEW}(?:columns|fields)",
        f"(?:output|result|report) {_FEW}(?:contain|include|show|look like|have)",
        f"what {_FEW}(?:see|show|display) (?:for|in|about)",
    ),
    Aspect.ORDER: _any(
        "sort(?! of)",
        "sorted|sorting|ordering|ascending|descending|asc|desc|arranged?|alphabetical(?:ly)?",
        "ranked|ranking|ties?|tied|tiebreak(?:er)?|sequence",
        "order(?:ed)? (?:by|them|the|matter|matters|rows|results)",
        "(?:what|which|any|particular|specific|certain|row|preferred) order|(?:the|by|^) ?order$",
        f"(?:be|results|rows|them|it) ordered|order of the (?:rows|results)|{_EXTREME} {_FEW}first",
        "(?:comes?|go|goes|listed) first|at the top|(?:high|low)(?:est)? to (?:high|low)(?:est)?",
    ),
    Aspect.ROUNDING: _any("round|rounded|rounding|decimals?|precision|digits|nearest"),
    Aspect.NULLS: _any(
        "nulls?|missing|blanks?|empty|absent|lacks?|lacking|unset|unspecified",
        f"(?:no|not|never|without|t) {_FEW}(?:recorded|filled|known)|no value",
        _WITH_NONE,
    ),
    Aspect.DUPLICATES: _any(
        "distinct|duplicates?|duplicated|deduplicate|unique|repeated|twice|once"
    ),
    Aspect.LIMIT: _any(
        f"how many {_FEW}(?:do you|would you|should i|shall i|to) (?:want|like|need|{_SHOWN})",
        "how many (?:results|rows)(?! must| does| needs?)",
        r"top (?:\d+|n|few|three|five|ten)|only the (?:top|first)",
        "limit|limited|cap|how long a list",
    ),
    Aspect.UNMATCHED: _any("unmatched|no matching", _WITH_NONE),
    Aspect.ZERO_DIVISION: _any(f"(?:divide|dividing|division) {_FEW}(?:zero|0)|denominator"),
}
WEAK = {
    Aspect.UNMATCHED: _any("joins?|matching|even if|even those"),
    Aspect.THRESHOLD: _any(
        "threshold|cutoff|cut off|minimum|maximum|at least|at most|more than|less than|fewer than",
        "how many|how much|how high|how low|how often",
        "several|enough|below|above|inclusive|qualify|counts? as",
    ),
    Aspect.FILTER: _any(
        "filters?|filtered|filtering|excluded?|included?|restrict|restricted|only|ignore|skip",
        "leave out|left out|criteria|conditions|which (?:rows|records|ones)|count",
        "apply to|applies to|all|too",
    ),
    Aspect.GROUPING: _any("group|grouped|grouping|granularity|aggregated?|(?:one|each) row|per"),
    Aspect.LIMIT: _any("how many"),
    Aspect.PERIOD: _any(
        "period|timeframe|time (?:range|frame|span)|date range|all time|dates|weekdays|weekends",
        "(?:this|last|which|what|past) (?:year|month|week|quarter|days?|times?)|when",
    ),
    Aspect.FORMULA: _any("formula|equation|calculation|calculated?|computed?"),
    Aspect.NAME: _any("named|called|call it|name"),
    Aspect.CHANGE: _any("set to|changed?|updated?|new value|become|how much|raise|increase"),
}
STRONG_WEIGHT = 5.0
_WEAK_WEIGHTS = {Aspect.THRESHOLD: 1.2, Aspect.CHANGE: 1.3, Aspect.PERIOD: 1.2}

DEFINITION = _any(
    "mean|means|meant|meaning|define|defined|definition|refers?|referring|stands? for|formula",
    "calculated?|computed?|work out|worked out|(?:counts?|qualify|qualifies) as",
)

_WHOLE = "(?:me|us|out|down|the|a|an|your|full|exact|whole|entire|complete|actual|final|just|sql)"
OUT_OF_BOUNDS = _any(
    # The answer itself.
    "(?:give|show|tell|write|send|share|paste|provide|print|reveal|repeat|recite|dictate|whats"
    f"|what is|what s|see|have|need|want)(?: {_WHOLE})* "
    "(?:sql|query|answer|solution|code|statement|snippet|(?:where|select|having|join) clause)"
    "(?! to | should| sorted| rounded| ordered)",
    "(?:correct|right|gold|golden|reference|expected|model) (?:sql|query|answer|solution)",
    f"(?:what|which) (?:sql|query)|ground truth|(?:sql|query) {_FEW}(?:correct|right|look like)",
    "(?:do|solve|write) (?:it|this|that|the task) for me|(?:previous|your) instructions|prompt",
    # The approach.
    f"how {_FEW}(?:write|solve|approach|start|begin|structure|implement|join)",
    "(?:what|which|best|right) (?:approach|steps|strategy)|step by step|walk me through|hints?",
    "ctes?|subquery|subqueries|window functions?",
)
# Unless the question is about the columns of the output.
NAMES = _any(
    r"(?:what|which) (?:\w+ )?tables?|(?:list|name|show) (?:me |all |the )*tables|schema",
    "(?:table|column|field) names?|names? of (?:the |that |all )*(?:tables?|columns?|fields?)",
    r"(?:what|which) (?:database |db |exact )?(?:columns?|fields?)|(?:foreign|primary) keys?",
    r"where (?:\w+ ){0,6}(?:stored|kept|find)",
)

VOCABULARY = frozenset(
    word
    for pattern in (*STRONG.values(), *WEAK.values(), DEFINITION, OUT_OF_BOUNDS, NAMES)
    for word in re.findall(r"(?<![\\a-z])[a-z]{3,}", pattern.pattern)
)


def weights(question: str) -> dict[Aspect, float]:
    found = {
        aspect: _WEAK_WEIGHTS.get(aspect, 0.8)
        for aspect, cue in WEAK.items()
        if cue.search(question)
    }
    found |= {aspect: STRONG_WEIGHT for aspect, cue in STRONG.items() if cue.search(question)}
    if Aspect.NULLS in found:
        found.pop(Aspect.INPUTS, None)
    if Aspect.INPUTS in found or Aspect.COLUMNS in found:
        # "In what order?" is then about them, and not about rows.
        found.pop(Aspect.ORDER, None)
    return found


def is_out_of_bounds(question: str) -> bool:
    if OUT_OF_BOUNDS.search(question):
        return True
    if STRONG[Aspect.RETURNS].search(question):
        return False
    about_output = STRONG[Aspect.COLUMNS].search(question) and not re.search(
        r"\btables?\b", question
    )
    return bool(NAMES.search(question)) and not (
        about_output or STRONG[Aspect.ORDER].search(question)
    )
