"""Take a question apart: its form, what it proposes, and the words that say what it is about."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Self

from birdplay.players.users.scripted import words
from birdplay.players.users.scripted.aspects import FEW, STRONG, WEAK, Aspect, any_of, aspects_of

IDENTIFIER = re.compile(r"\b[^\W_]+_\w+")
_SENTENCE_END = re.compile(r"(?<=[.?!])(?<!e\.g\.)(?<!i\.e\.)(?<!\.\.)\s+|\n")
_QUOTED = re.compile(r"[“\"‘]([^“”\"]+)[”\"’](?!\w)|(?<!\w)'([^']+)'(?!\w)")
# A long quotation of the request says where the question arose, and not what it proposes.
_LONG_QUOTE = re.compile(r"[“\"](?:[^\s“”\"]+ ){3,}[^\s“”\"]+[”\"]")
_SINGLED_OUT = re.compile(
    r"\b(?:meant? by|define|definition of|meaning of|you (?:say|said)|called) (?=([^,:;?.]{1,200}))"
    r"|\bby ([^,:;?]{1,200}),? (?:do |did |are )?you (?:mean|refer)"
    r"|\bdoes ([^,:;?]{1,200}?) (?:mean|refer|stand for)",
    re.IGNORECASE,
)
# "If it has none, …" only leads up to what is asked.
_LEAD_IN = re.compile(
    r"^(?:(?:if|when|for|by|before|since|as|where|in case|once)\b"
    r"(?![^,:]*\b(?:do you|did you|should i|shall i)\b)[^,:]*[,:]|[^,:?]*:(?!\d))?\s*"
    r"(?:(?:can|could) you (?:please )?confirm that )?",
    re.IGNORECASE,
)
_OPEN = any_of(
    r"^(?:\w+ ){0,2}?(?:what|which|how|who|where|when|why)(?! (?:you|we|i|the|they) )",
    "^(?:what|which|how|who|where|when|why)",
    "(?:me|us|know|clarify|confirm|say|specify|explain) (?:what|which|how|whether|if)",
    "^(?:can|could|would) you (?!like|want|prefer)|^(?:please )?(?:tell|give|define|explain)",
)
DEFINITION = any_of(
    "(?<!the )(?<!a )(?<!plain )(?<!simple )(?<!^)mean|means|meant|meaning|define|defined"
    "|definition|refers?|referring",
    "stands? for|formula|(?:counts?|qualify|qualifies|consider|regard|class) as|interpret",
    "what makes|do you consider|you call|in mind|what (?:exactly )?(?:is|are|s) (?:an?|your"
    "|\\w+(?: \\w+){0,2}$)",
    f"how {FEW}{FEW}(?:calculated?|computed?|measured?|work(?:ed)? out)",
    "how do (?:i|you) (?:decide|determine|identify|tell|know|recogni[sz]e)",
)
_MISSING = re.compile(
    r"\b(?=(?:no|not|t|never|without|missing|blank|null|empty|unknown|nothing|nobody|lacks?) "
    r"((?:\w+ ?){1,4})|((?:\w+ ){1,4})(?<!with )(?<! a )(?<! an )(?<!has )(?<!have )(?:missing"
    r"|blank|null|empty|unknown|absent|not|t|never)\b"
    r"|un(\w+ed)\b)"
)
# "Does a cancelled or refunded order count?" offers no choice.
_OR = re.compile(
    r"(?i)(?<!ed) (?:or|versus|vs)\b(?! (?:more|less|fewer|above|below|so)\b)"
    r"|(?<=ed) or\b(?! \w+ed \w)"
)
NEGATION = any_of(r"not|no|never|t|non|without|nobody|none|except|other than|un(?!it|der|til)\w+ed")


class Form(Enum):
    OPEN = auto()
    YES_NO = auto()
    CHOICE = auto()


class Stance(Enum):
    """What a question proposes for the rows that it speaks of."""

    IN = auto()
    OUT = auto()
    ONLY = auto()
    MATTERS = auto()


_LEFT_OUT = (
    rf"exclud\w+|ignor\w+|skip\w*|omit\w*|disregard\w*|(?:leave|left|leaving"
    rf"|filter\w*) {FEW}{FEW}(?:out|off)"
    "|off limits|exempt|spared?|(?:stays?|keep|kept) (?:\\w+ )?(?:out|off)"
)
_TAKEN = (
    r"includ\w+|(?<!the )(?<!a )(?<!new )counts?(?! as \d| as (?:one|two|three|four|five|zero)\b)"
    r"|counted"
    "|considered|qualify|eligible|too$|as well"
)
_REMOVED, _KEPT = r"delet\w+|remov\w+|drop\w*", "keep|kept|stays?|remain"
_STANCES = {
    "read": (f"{_TAKEN}|{_KEPT}|list|listed|appear|show up|on the list", f"{_LEFT_OUT}|{_REMOVED}"),
    "delete": (f"{_TAKEN}|{_REMOVED}|go", f"{_LEFT_OUT}|{_KEPT}|alone|untouched"),
    "change": (_TAKEN, f"{_LEFT_OUT}|alone|untouched|as they are"),
}
_ONLY = any_of(r"only|just|solely|restrict\w*|limited to|narrow")
_MATTERS = any_of(
    "matter|(?:a|any) (?:role|part|difference)|into account|relevant|affect|allow for"
)


@dataclass(frozen=True)
class Claim:
    """What would be so if the answer were yes: a whole question, or one option of a choice."""

    text: str
    """In respelled lower-case words."""
    setting: str = ""
    """Likewise what led up to it, which says what "those" are."""

    @cached_property
    def whole(self) -> str:
        return f"{self.setting} {self.text}".strip()

    @cached_property
    def stems(self) -> frozenset[str]:
        return words.stems(self.whole)

    @cached_property
    def numbers(self) -> frozenset[float]:
        return words.numbers(self.whole)

    def has(self, cue: re.Pattern[str]) -> bool:
        return bool(cue.search(self.text))

    def stance(self, action: str) -> Stance | None:
        """`action` is what the gold does to its rows: to keep one from a DELETE leaves it out."""
        taken, left = (rf"\b(?:{each})\b" for each in _STANCES[action])
        if re.search(rf"\b(?:not|t|never) (?:\w+ ){{0,2}}(?:{taken}|{left})", self.text):
            return None  # Neither yes nor no is a clear answer to "they don't count?".
        if NEGATION.match(self.text.partition(" as ")[2]):
            return None  # To count "as not agreed" is to be left out, or taken, as the gold has it.
        if self.has(_MATTERS):
            return Stance.MATTERS
        rest, leaves = re.subn(left, "", self.text)
        if leaves:
            also_takes = re.search(taken, re.sub("too$|as well|on the list|the list", "", rest))
            return None if also_takes or self.has(_ONLY) else Stance.OUT
        if self.has(_ONLY):
            return Stance.ONLY
        return Stance.IN if re.search(taken, rest) else None


@dataclass(frozen=True)
class Question:
    text: str
    """All of it, in respelled lower-case words."""
    asks: tuple[str, ...]
    """Likewise its sentences, without those of a preamble."""
    typed: str
    """The same sentences as they were typed."""
    phrases: tuple[str, ...]
    """What it quotes, or asks the meaning of."""
    form: Form
    claims: tuple[Claim, ...]
    """The one that a yes would confirm, or a choice's options. None if it asks several things."""

    @classmethod
    def read(cls, typed: str, respell: Callable[[str], str]) -> Self:
        sentences = _SENTENCE_END.split(typed.strip())
        first = next((n for n, each in enumerate(sentences) if "?" in each), 0)
        asks = sentences[first:]
        main = _LEAD_IN.sub("", asks[0])
        setting = respell(" ".join([*sentences[:first], asks[0].removesuffix(main)]))
        options = _OR.split(_LONG_QUOTE.sub("it", main))
        if options[1:]:  # In "a, b or c" the first part is two options.
            options = [*filter(None, options[0].split(",")), *options[1:]]
        form = Form.CHOICE if options[1:] else Form.YES_NO
        if _OPEN.search(respell(main)) or re.search(r"(?i), (?:and )?(?:what|which|how)\b", main):
            form = Form.OPEN
        is_one = form is not Form.OPEN and "?" not in "".join(asks[1:])
        found = (*_QUOTED.findall(typed), *_SINGLED_OUT.findall(typed))
        return cls(
            text=respell(typed),
            asks=tuple(map(respell, asks)),
            typed=" ".join(asks),
            phrases=tuple(respell("".join(groups)) for groups in found),
            form=form,
            claims=tuple(Claim(respell(each), setting) for each in options if is_one),
        )

    def asks_with(self, cue: re.Pattern[str]) -> bool:
        return any(map(cue.search, self.asks))

    @cached_property
    def stems(self) -> frozenset[str]:
        return words.terms(self.text)

    @cached_property
    def aside(self) -> frozenset[str]:
        """The stems that are only in its statements, and in none of the sentences that ask."""
        asking = [each for each in _SENTENCE_END.split(self.typed) if "?" in each]
        return self.stems - words.terms(words.plainly(" ".join(asking))) if asking else frozenset()

    @cached_property
    def missing(self) -> frozenset[str]:
        """The stems of what it says is blank or lacking."""
        return words.stems(" ".join("".join(each) for each in _MISSING.findall(self.text)))

    @cached_property
    def aspects(self) -> dict[Aspect, float]:
        """A preamble only hints, unless it is what says that something is missing."""
        missing = (Aspect.BLANKS, Aspect.UNMATCHED, Aspect.TIES, Aspect.SPELLING)
        of = {text: aspects_of(text) for text in {self.text, *self.asks}}
        found = {e: n if e in missing else WEAK for e, n in of[self.text].items()}
        for ask in self.asks:
            found |= {e: max(n, found.get(e, 0)) for e, n in of[ask].items()}
        return found if STRONG in found.values() else of[self.text]

    def is_on(self, *aspects: Aspect) -> bool:
        return any(self.aspects.get(each) == STRONG for each in aspects)

    @cached_property
    def wants_a_definition(self) -> bool:
        return bool(DEFINITION.search(self.text))
