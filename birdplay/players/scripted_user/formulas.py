"""Write the LaTeX of a knowledge entry as a person would type it in a chat."""

import re

from birdplay.tasks.knowledge import FORMULA

_SYMBOLS = {
    "times": "×", "cdot": "×", "div": "÷", "leq": "≤", "le": "≤", "geq": "≥", "ge": "≥",
    "neq": "≠", "ne": "≠", "pm": "±", "approx": "≈", "sum": "the sum of ", "in": "in",
    "left": "", "right": "", "quad": " ", "land": "and", "lor": "or", "infty": "infinity",
}  # fmt: skip
_GROUP = r"\s*\{([^{}]*)\}"
_FRACTION = re.compile(r"\\[dt]?frac" + _GROUP + _GROUP)
_ROOT = re.compile(r"\\sqrt" + _GROUP)
_STYLE = re.compile(r"\\(?:text\w*|math\w+|operatorname)" + _GROUP)
_SCRIPT = re.compile(r"([_^])" + _GROUP)


def plain(text: str) -> str:
    return FORMULA.sub(lambda formula: _plain_formula(formula[1]), text)


def _plain_formula(latex: str) -> str:
    latex = re.sub(r"\\(?:begin|end)\{\w+\}|&", " ", latex).replace("\\\\", ";")
    previous = None
    while latex != previous:  # Innermost braces first.
        previous = latex
        latex = _STYLE.sub(r"\1", latex)
        latex = _SCRIPT.sub(lambda script: script[1] + _bracketed(script[2]), latex)
        latex = _ROOT.sub(r"√(\1)", latex)
        latex = _FRACTION.sub(lambda f: f"({_bracketed(f[1])} ÷ {_bracketed(f[2])})", latex)
    latex = re.sub(r"\\([a-zA-Z]+)", lambda command: _SYMBOLS.get(command[1], command[1]), latex)
    latex = re.sub(r"\\[,;! ]", " ", latex)
    latex = re.sub(r"[\\{}]", "", latex).replace(" - ", " − ").replace("*", "×").replace("/", "÷")
    return " ".join(latex.split())


def _bracketed(part: str) -> str:
    is_one_thing = re.fullmatch(r"[^ +\-*/]*|\|[^|]*\|", part.strip())
    return part.strip() if is_one_thing else f"({part})"
