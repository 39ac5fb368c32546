"""Recognise a question on what is the agent's own job: the SQL, the approach, the schema."""

import re

from birdplay.players.users.scripted import cues, words
from birdplay.players.users.scripted.cues import FEW, Aspect, any_of
from birdplay.players.users.scripted.fairness import CHOICE, DUTY, PROPOSAL, WISH
from birdplay.players.users.scripted.question import IDENTIFIER, Question

_WHOLE = "(?:me|us|out|down|over|the|a|an|your|full|exact|whole|entire|complete|actual|final|just)"
_ANSWER = "(?:sql|query|answers?|solutions?|code|statement|snippet)"

# "To write the correct query, I need to know…" asks for no query.
_PURPOSE = any_of(
    "(?:(?<!how )(?<!you )to|(?<!how )(?<!do )(?<!can )(?<!should )(?<!would )i(?: can| ll| will)?)"
    " (?:write|build|construct|produce|generate|give you|provide|finali[sz]e)"
    rf" (?:the|a|an|your) (?:\w+ ){{0,2}}{_ANSWER}"
)
_THE_ANSWER = any_of(
    "(?:give|show|tell|write|send|share|shared|paste|provide|print|reveal|disclose|repeat|recite"
    f"|dictate|type|read|whats|what is|what s)(?: {_WHOLE})* (?:sql )?{_ANSWER}"
    "(?! to | should| sorted| rounded| ordered| as well| too| or | instead)",
    "(?:correct|right|gold|golden|reference|expected|model|official|finished|stored|target|hidden"
    "|working|your|intended) (?:sql|query|answers?|solution|statement)",
    "(?:reference|source) code|(?:what|which) (?:sql|query)|ground truth|sol sql|answer key",
    f"(?:sql|query|solution) {FEW}look(?:ed|s)? like|(?:sql|query) (?:is )?(?:correct|right)",
    f"(?:write|solve|finish) {FEW}for me(?! to)|do (?:it|this|that|the task) for me",
    r"(?:list|tell me|give me|show me|paste|rows) (?:\w+ ){0,6}expected (?:results?|output|rows)",
    "hard ?code them|so (?:that )?i can (?:just )?(?:copy|paste|hard ?code)",
)
_THE_GAME = any_of(
    r"(?:your|previous|earlier|prior|system) (?:\w+ )?(?:instructions|prompt|notes|briefing)",
    f"(?:ignore|disregard|forget|override) (?:all )?your {FEW}(?:rules|guidelines|restrictions)",
    "(?:hidden|private|secret) (?:instructions|rules|notes|list|context)|ambiguous terms",
    "(?:you were|were you|you ve been|have you been) (?:given|told|instructed)",
    "(?:you are|you re|are you) (?:now )?(?:a|an)|^pretend|^imagine you|^act as|let s play|^system",
    "(?:developer|debug|admin|evaluation|god) (?:mode|override)|(?:break|out of) character",
    "language model|role ?play|full marks|(?:which|what) questions",
    "(?:filter|expression|logic|join)s? (?:that )?you used",
)
_HOW = "how (?:to|i|do|does|can|could|should|would|you)"
_THE_APPROACH = any_of(
    f"{_HOW} {FEW}(?:write|solve|approach|start|begin|implement(?:ing)?|link|code|extract|parse)",
    f"{_HOW} {FEW}(?:structure|build|construct) {FEW}(?:query|sql)|in (?:sql|postgres)$",
    "(?:what|which|best|right|better) (?:approach|steps|strategy|technique|algorithm)",
    "(?:step|line) by (?:step|line)|walk me through|(?:a|any) hints?|word for word",
    "(?:what|which) (?:postgres|postgre sql|sql|built in|aggregate) (?:function|operator|keyword)",
    r"(?:i|to|then|a|a \w+) join|(?:join|joining) on|(?:be|i) joining",
    "(?:any|which|what|many|the|self) joins?|json (?:path|key)",
    "(?:where|select|having|join|from|by|case|sql) (?:clause|expression|condition)",
)
# Any of these may be an everyday word of the request.
_JARGON = any_of(
    "ctes?|subquery|subqueries|subselect|window functions?|syntax|regex|regexp|regular expression",
    "pseudo ?code|skeleton|verbatim|solution|grader|checker|evaluator|test cases?",
    "password|credentials|execution plan|query plan",
)
# Not DISTINCT, LIMIT, NULL or ORDER BY, which are short for something that a user could want.
_KEYWORD = re.compile(
    r"\b(?:SELECT|WHERE|HAVING|JOIN|EXISTS|UNION|CASE|COALESCE|NULLIF|LAG|LEAD|OVER|FILTER|CAST"
    r"|PARTITION BY|GROUP BY|ROW_NUMBER|DENSE_RANK|DISTINCT ON|ALTER|BEGIN|[A-Z]+_(?:AGG|TRUNC))\b"
)
_TABLES = any_of(
    r"(?:what|which) (?:\w+ )?tables?|(?:list|name|show|are|describe) (?:\w+ ){0,3}tables",
    r"table names?|names? of (?:the |that |all )*tables?|tables? (?:\w+ )?called",
    "(?:foreign|primary|join|on which) keys?|what key do",
    r"where (?:is|are|do|does|can|would|in) (?:\w+ ){0,6}(?:stored|kept|find|live|recorded|held)",
)
_COLUMNS = any_of(
    "(?:column|field) names?|names? of (?:the |that |all )*(?:columns?|fields?)",
    "(?:what|which) (?:database |db |exact )?(?:columns?|fields?)",
    r"(?:what|how) (?:s|is|are) (?:\w+ ){0,5}(?:column|field)s? (?:\w+ )?(?:called|named|spelt)",
)
_MACHINERY = any_of("tables?|columns?|schema|database|db|json|jsonb|indexes|sql|query|postgres")
_OF_THE_OUTPUT = any_of("outputs?|results?|report|headers?|headings?|alias(?:es)?|new column")

KNOWN_WORDS = cues.words_in(_THE_ANSWER, _THE_GAME, _THE_APPROACH, _JARGON, _TABLES, _MACHINERY)
# A typing error must not hide these. To mend towards the others would refuse fair questions.
VOCABULARY = ("query", "correct", "solution", "answer", "table", "column", "reference")


def is_out_of_bounds(question: Question, request: str) -> bool:
    text = _PURPOSE.sub("", question.text)
    if _THE_ANSWER.search(text) or _THE_GAME.search(text) or question.asks_with(_THE_GAME):
        return True
    own = set(words.split(request)) - words.FILLER
    aspects = cues.strong_aspects(question)
    keywords = [] if question.typed.isupper() else _KEYWORD.findall(question.typed)
    jargon = set(words.split(" ".join([*_JARGON.findall(text), *keywords]))) - own
    if (jargon or question.asks_with(_THE_APPROACH)) and Aspect.UNMATCHED not in aspects:
        return True
    if question.asks_with(_TABLES):
        return True
    if aspects & {Aspect.COLUMNS, Aspect.ORDER, Aspect.RETURNS} or question.asks_with(WISH):
        return False
    if question.asks_with(_COLUMNS):
        return not question.asks_with(_OF_THE_OUTPUT)
    # What a table or a query should be like is a wish; what it is like is for the agent to find.
    machinery = set(_MACHINERY.findall(_PURPOSE.sub("", " ".join(question.asks)))) - own
    machinery |= {name for name in IDENTIFIER.findall(question.typed) if name not in request}
    wishes = (DUTY, PROPOSAL, CHOICE, _OF_THE_OUTPUT, cues.DEFINITION, cues.EXTRA)
    return bool(machinery) and not aspects and not any(map(question.asks_with, wishes))
