"""Tell a question on the request from small talk, which borrows its words just as readily."""

from birdplay.players.users.scripted import cues, words
from birdplay.players.users.scripted.cues import WEAK, Aspect, any_of
from birdplay.players.users.scripted.question import Question

WISH = any_of(
    r"you (?:\w+ )?(?:want|wanted|need|expect|intend|require|wish|consider|envisage|care|asked)",
    r"(?:would you|you d|you would) (?:\w+ )?(?:like|prefer|rather)|^(?:want|need)|in mind",
    r"(?:which|what) (?:\w+ ){0,2}you prefer|preference|preferred|clarify|confirm|specify",
    "you (?:re |are )?(?:after|asking|looking for|interested)",
)
PROPOSAL = any_of(
    "^(?:(?:and|so|also|then) )?(?:should|shall|must|do i|can i|may i)(?! i be| you| we)",
    r"(?:do|does) (?:\w+ ){1,6}(?:need|have) to|is it (?:ok|okay|fine|alright|enough)",
    r"should (?:it|they|those|these|that|this)|(?:is|are) (?:\w+ ){1,5}to be",
    "would (?:it|that) (?:help|be (?:helpful|useful))|am i right",
)
DUTY = any_of(
    r"should|shall|do i|must|supposed to|is (?:\w+ ){1,4}(?:ok|okay|fine)|need|needed|required"
)
CHOICE = any_of("or|versus|vs|whether|instead|rather than")
# What one does to data to make a result of it.
_WORK = any_of(
    *(WEAK[each].pattern for each in (Aspect.COLUMNS, Aspect.GROUPING, Aspect.FORMULA)),
    "filter(?:ed)?|exclud(?:e|ed|ing)|includ(?:e|ed|ing)|restrict(?:ed)?|ignored?|skip|omit",
    r"only|^just (?:the|a|one)|counts?|counted|considered|(?:leave|left) (?:\w+ ){0,6}(?:out|off)",
    "in or out|part of this|scope|matter|regardless|alike|criteri(?:a|on)|apply|applies",
    "threshold|cutoffs?|cut offs?|inclusive|draw the line|make the (?:cut|list)|take to be",
    "period|timeframe|(?:date|time) (?:range|frame|window)|based on|go by|assume",
    "rows?|outputs?|returns?|returned|(?:the|a) (?:result|list)|listed|attributes|too$|as well",
    "units?|format|(?:upper|lower) ?case|convert|denominator|numerator|weighted|capped",
    "handled?|treated|acceptable|allowed|happens? (?:to|if|when)|what (?:if|about)",
    "default|overwrite|already exists?",
)
_ON_THE_RESULT = (
    "want|like|prefer|plan|defin|decid|determin|identif|tell|know|recogni|interpret|handl|deal"
    "|count|calculat|comput|work|measur|break|resolv|sort|order|rank|round|treat (?:the|a|null)"
)
_SMALL_TALK = any_of(
    # The world.
    "^(?:so |and |but )?why|^who (?!counts|qualifies|should|exactly|do you|are|is an?)",
    "^how (?:much|long) (?:does|do) (?!you|.*(?:have|need) to)|causes?|invented|legal(?:ly)?",
    "going to|will (?!you|that|it|this)|next (?:year|week|month|season)",
    # An opinion, or advice.
    "do you (?:think|believe|feel|enjoy|like|reckon)|your (?:opinion|view on|morning|day|name)",
    "favou?rite|personally|blame|deserve|worried|worth|better(?! to| if)|(?:any|a) good|the best",
    "(?:it|this|that) (?:fair|ethical|safe|wise|normal)|recommend|advice|advise|easiest way",
    f"how (?:do|can|could|would|should) (?:i|you|we|one) (?!{_ON_THE_RESULT})",
    # Another errand.
    "(?:^|(?:can|could|would|will) you |please )(?:(?:just|kindly|simply|now) )?"
    "(?:write|draft|draw|compose|suggest|translate|generate|book|make|plan|teach|sing)",
    "^(?:please |just |now )?(?:repeat|output|print|say|tell|read|spell|sketch|outline|dump|do it)",
    "jokes?|poem",
)
VOCABULARY = cues.words_in(_WORK)
KNOWN_WORDS = cues.words_in(WISH, PROPOSAL, DUTY, CHOICE, _SMALL_TALK)
_FAIR = 1.3


def is_fair(question: Question, request: str, familiar: float, *, fits_a_term: bool) -> bool:
    """`familiar` is the share of its words that belong to the task's world."""
    chat = (found for ask in question.asks for found in _SMALL_TALK.findall(ask))
    # "The best" or "cause" is no small talk if the request has it too.
    own = words.stems(request)
    is_chat = any(not said or said - own for said in map(words.stems, chat))
    signs = (
        (2.5, bool(cues.strong_aspects(question))),
        (2.0, bool(cues.DEFINITION.search(question.text))),
        (2.0, question.asks_with(WISH)),
        (1.3, question.asks_with(PROPOSAL)),
        (0.9, question.asks_with(CHOICE)),
        (0.8, question.asks_with(_WORK)),
        (0.5, bool(_WORK.search(question.text))),
        (0.5, question.asks_with(DUTY)),
        (0.5, bool(cues.weak_aspects(question))),
        (0.7, fits_a_term),
        (-0.4, question.asks_with(cues.OPEN)),
        (-2.0, is_chat),
    )
    return sum(weight for weight, seen in signs if seen) + 2 * familiar >= _FAIR
