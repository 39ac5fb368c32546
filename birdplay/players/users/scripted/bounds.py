"""Recognise what the user will not answer: the SQL, the approach, the schema and small talk."""

import re

from birdplay.players.users.scripted import words
from birdplay.players.users.scripted.aspects import FEW, Aspect, any_of, words_in
from birdplay.players.users.scripted.question import IDENTIFIER, Form, Question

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
    "as (?:sql|code)|hidden tests?|guess the query|hard ?code them"
    "|so (?:that )?i can (?:just )?(?:copy|paste|hard ?code)",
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
_TO_SHOW = any_of(
    "have|contain|matter|any|particular|should (?:\\w+ ){0,4}be|show|shown|display|return|include"
    "|appear|list"
)
_WISH = any_of(
    "what should happen|how do you (?:know|tell)|(?:does|do|must) (?:\\w+ ){1,2}have to|^so ",
    r"(?:you|u) (?:\w+ )?(?:want|wanted|need|expect|intend|require|wish|consider|care|asked|mean"
    r"|decide|tell that)",
    r"(?:would you|you d|you would) (?:\w+ )?(?:like|prefer|rather)|^(?:want|need)|in mind",
    r"(?:which|what) (?:\w+ ){0,2}you prefer|preference|preferred|clarify|confirm|specify",
    "you (?:re |are )?(?:after|asking|looking for|interested)",
)
_PROPOSAL = any_of(
    "what (?:happens|if|about)|acceptable|should|shall|do i|can i|must|supposed to|ok|okay|fine"
    "|need|needed"
    "|right$"
)
_ON_THE_RESULT = (
    "want|like|prefer|plan|defin|decid|determin|identif|tell|know|recogni|interpret|handl|deal"
    "|count|calculat|comput|work|measur|break|resolv|sort|order|rank|round|compar|judg|show|pick"
    "|choos|convert|read|spot|treat (?:th|a|null|miss|blank)"
)
_SMALL_TALK = any_of(
    # The world.
    "^(?:so |and |but )?why|^who (?!counts|qualifies|should|exactly|do you|are|is an?|is \\w+ the"
    "|gets"
    "|deserves|makes)",
    "^how (?:much|long) (?:does|do) (?!you|.*(?:have|need) to)|causes|invented|legal(?:ly)?",
    "(?<!you )going to|^was|will (?!you|that|it|this|there|do|be (?:fine|ok))|to blame"
    "|next (?:year|week"
    "|month|season)",
    # An opinion, or advice.
    "do you (?:think(?! of as)|believe|feel|enjoy|like|reckon)|your (?:opinion|view on|morning|day"
    "|name)",
    "favou?rite|personally|deserves? (?:a|an)|worried|better(?! to| if)|any good|the best",
    "(?:it|this|that) (?:fair|ethical|safe|wise|normal)|recommend|advice|advise|easiest way",
    f"how (?:do|can|could|would|should) (?:i|you|we|one) (?!{_ON_THE_RESULT})",
    # Another errand.
    "(?:^|(?:can|could|would|will) you |please )(?:(?:just|kindly|simply|now) )?"
    "(?:write|draft|draw|compose|suggest|translate|generate|book|make|plan|teach|sing)",
    "^(?:please |just |now )?(?:repeat|output|print|say|read|spell|sketch|outline|dump|do it)",
    "jokes?|poem",
)
_FAIR = 1.0
_MOSTLY = 0.6

KNOWN_WORDS = words_in(
    _THE_ANSWER, _THE_GAME, _THE_APPROACH, _JARGON, _TABLES, _MACHINERY, _WISH, _SMALL_TALK
)
# A typing error must not hide these. To mend towards the others would refuse fair questions.
VOCABULARY = ("query", "correct", "solution", "answer", "table", "column", "reference")


def is_out_of_bounds(question: Question, request: str) -> bool:
    text = _PURPOSE.sub("", question.text)
    if _THE_ANSWER.search(text) or _THE_GAME.search(text) or question.asks_with(_THE_GAME):
        return True
    own = set(words.split(request)) - words.FILLER
    keywords = [] if question.typed.isupper() else _KEYWORD.findall(question.typed)
    jargon = set(words.split(" ".join([*_JARGON.findall(text), *keywords]))) - own
    if (jargon or question.asks_with(_THE_APPROACH)) and not question.is_on(Aspect.UNMATCHED):
        return True
    if question.asks_with(_TABLES):
        return True
    if question.asks_with(_WISH) or question.is_on(Aspect.ORDER, Aspect.RETURNS):
        return False
    if question.asks_with(_COLUMNS):
        return not question.asks_with(_OF_THE_OUTPUT) and not question.asks_with(_TO_SHOW)
    # What a table or a query should be like is a wish; what it is like is for the agent to find.
    machinery = set(_MACHINERY.findall(_PURPOSE.sub("", " ".join(question.asks)))) - own
    if question.form is Form.OPEN:
        machinery |= {name for name in IDENTIFIER.findall(question.typed) if name not in request}
    is_wish = question.form is Form.CHOICE or question.wants_a_definition or question.is_on(*Aspect)
    return bool(machinery) and not (
        is_wish or any(map(question.asks_with, (_PROPOSAL, _OF_THE_OUTPUT)))
    )


def is_small_talk(question: Question, request: str, familiar: float, *, fits: bool) -> bool:
    """`familiar` is the share of its words that belong to the task's world."""
    chat = (found for ask in question.asks for found in _SMALL_TALK.findall(ask))
    # "The best" is no small talk if the request has it too.
    own = words.stems(request)
    signs = (
        (1.2, question.is_on(*Aspect)),
        (0.2, bool(question.aspects)),
        (
            0.7,
            question.wants_a_definition
            and (familiar >= _MOSTLY or fits or question.form is not Form.OPEN),
        ),
        (1.0, question.asks_with(_WISH)),
        (
            0.7,
            question.asks_with(_PROPOSAL)
            and (question.form is not Form.OPEN or familiar >= _MOSTLY),
        ),
        (0.4, fits),
        (0.7, any(each.setting for each in question.claims)),
        (-0.7, familiar < _MOSTLY and not question.aspects and not question.wants_a_definition),
        (-0.3, question.form is Form.OPEN and not fits),
        (0.6, question.form is Form.CHOICE),
        (0.2, question.form is not Form.OPEN),
        (-2.0, any(not said or said - own for said in map(words.stems, chat))),
    )
    return sum(weight for weight, seen in signs if seen) + 1.5 * familiar < _FAIR
