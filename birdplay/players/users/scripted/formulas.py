"""Write the LaTeX of a knowledge entry as a person would type it in a chat."""

import re
from collections import deque

from birdplay.tasks.knowledge import FORMULA

_SYMBOLS = {
    "times": "×", "cdot": "×", "div": "÷", "leq": "≤", "le": "≤", "geq": "≥", "ge": "≥",
    "neq": "≠", "ne": "≠", "lt": "<", "gt": ">", "pm": "±", "approx": "≈", "in": "in",
    "notin": "not in", "land": "and", "wedge": "and", "lor": "or", "vee": "or", "to": "→",
    "rightarrow": "→", "Rightarrow": "→", "mid": "|",
}  # fmt: skip
_MARKS = {
    "infty": "infinity", "neg": "not ", "circ": "°", "ldots": "…", "dots": "…", "cdots": "…",
    "lfloor": "floor(", "rfloor": ")", "lceil": "ceil(", "rceil": ")", "lvert": "|", "rvert": "|",
    "quad": " ", "qquad": " ", ",": " ", ";": " ", ":": " ", "!": "", "\\": "; ",
}  # fmt: skip
_SERIES = {"sum": "the sum", "prod": "the product"}
_SIZES = re.compile(r"left|right|[bB]igg?[lr]?|displaystyle|limits")
_STYLES = re.compile(r"text\w*|math\w+|operatorname|mbox")
_TOKEN = re.compile(r"\\[a-zA-Z]+|\\.|.", re.DOTALL)
# Many published definitions have no dollar signs.
_COMMANDS = ("[dt]?frac", "text", "sqrt", "left", "log", *_SYMBOLS, *_SERIES)
_BARE_LATEX = re.compile(rf"\\(?:{'|'.join(_COMMANDS)})\b")
_DEEPEST = 50


def plain(text: str) -> str:
    parts = FORMULA.split(text)
    for index, part in enumerate(parts):
        if (index % 2 or _BARE_LATEX.search(part)) and _depth(part) <= _DEEPEST:
            written = _Writer(part, is_formula=bool(index % 2)).group()
            written = re.sub(r"\s+", " ", written).replace(" ;", ";").replace(" ,", ",")
            parts[index] = written.strip() if index % 2 else written
    return "".join(parts)


def _depth(latex: str) -> int:
    """At least how deep its groups nest."""
    deepest = level = 0
    for brace in re.findall(r"[{}]", latex):
        level = max(0, level + (1 if brace == "{" else -1))
        deepest = max(deepest, level)
    return deepest


class _Writer:
    """Outside a formula, `-`, `*` and `/` may be those of prose, and so they stay."""

    def __init__(self, latex: str, *, is_formula: bool) -> None:
        self._tokens = deque(_TOKEN.findall(latex))
        self._is_formula = is_formula

    def group(self, *, is_text: bool = False, is_inner: bool = False) -> str:
        written = ""
        while self._tokens:
            if (token := self._tokens.popleft()) != "}":
                written += self._one(token, is_text)
            elif is_inner:
                break
        return written

    def _one(self, token: str, is_text: bool) -> str:
        if token == "{":
            return self.group(is_text=is_text, is_inner=True)
        if token[0] == "\\":
            return self._command(token[1:])
        if is_text:
            return token
        if token in "_^" and self._follows("{"):
            return token + _bracketed(self._argument())
        if token == "-" and self._is_formula and self._tokens and self._tokens[0] == " ":
            return "−"
        signs = {"*": "×", "/": "÷", "~": " "} if self._is_formula else {}
        return (signs | {"&": " "}).get(token, token)

    def _command(self, name: str) -> str:
        if name in ("frac", "dfrac", "tfrac"):
            return f"({_bracketed(self._argument())} ÷ {_bracketed(self._argument())})"
        if name == "sqrt":
            degree = self._option()
            return f"(({self._argument()})^(1 ÷ {degree}))" if degree else f"√({self._argument()})"
        if name in ("bar", "overline"):
            return f"mean({self._argument()})"
        if name in ("begin", "end"):
            return " " * bool(self._argument())
        if name in _SERIES:
            lower = f" over {self._argument()}" if self._takes("_") else ""
            upper = f" to {self._argument()}" if self._takes("^") else ""
            return f" {_SERIES[name]}{lower}{upper} of "
        if _STYLES.fullmatch(name):
            return self._argument(is_text=True)
        if _SIZES.fullmatch(name):
            self._takes(".")
            return ""
        if name in _SYMBOLS:
            return f" {_SYMBOLS[name]} "
        # What is left is an escaped character, a function or a Greek letter.
        apart = name.isalpha() and self._tokens and re.match(r"[{\\]", self._tokens[0])
        return _MARKS.get(name, name + " " * bool(apart))

    def _argument(self, *, is_text: bool = False) -> str:
        """A group, or without braces one character."""
        if self._takes("{"):
            return self.group(is_text=is_text, is_inner=True)
        token = self._tokens.popleft() if self._tokens else ""
        return token.removeprefix("\\")

    def _option(self) -> str:
        text = ""
        if self._takes("["):
            while self._tokens and not self._takes("]"):
                text += self._tokens.popleft()
        return text

    def _follows(self, token: str) -> bool:
        return next((each for each in self._tokens if not each.isspace()), "") == token

    def _takes(self, token: str) -> bool:
        found = self._follows(token)
        while found and self._tokens.popleft() != token:
            pass
        return found


def _bracketed(part: str) -> str:
    part = outline = part.strip()
    while (shorter := re.sub(r"\([^()]*\)|\A\|[^|]*\|\Z", "x", outline)) != outline:
        outline = shorter
    return f"({part})" if re.search(r"[ +\-−*/×÷]", outline) else part
