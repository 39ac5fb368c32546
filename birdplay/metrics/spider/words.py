"""Cut SQL into words where Spider's evaluator does, which is where English would be cut.

So `a>1` is three words, but `a=1` and `a+b` are one each, and no grammar can read them.
"""

import re

_STRING = re.compile(r"""['"]([^'"]*)['"]""")
_ALONE = re.compile(
    r"""[][(){}<>;@#$%&?!*«»“”‘’„\u2012-\u2015] | `+ | -- | \.{2,} | [:,](?!\d)
    | \.(?=[])}> ]*\s*$) | (?<!\d)\.(?=[;\s])  # A sentence's full stop.
    """,
    re.VERBOSE,
)
_STAND_IN = "\0"


class UnreadableError(Exception):
    """The SQL is outside the part of the language that Spider's evaluator reads."""


def without_placeholders(prediction: str) -> str:
    """Early models wrote `value` for a literal. The evaluator replaces it even within a name."""
    return prediction.replace("value", "1")


def words_of(sql: str) -> list[str]:
    """In lower case, except for strings, which always come in double quotes."""
    if _STAND_IN in sql or (sql.count("'") + sql.count('"')) % 2:
        raise UnreadableError("a quote is not closed")
    strings = iter(_STRING.findall(sql))
    words: list[str] = []
    for word in _ALONE.sub(r" \g<0> ", _STRING.sub(_STAND_IN, sql)).lower().split():
        held = [next(strings) for _ in range(word.count(_STAND_IN))]
        if word == _STAND_IN:
            words.append(f'"{held[0]}"')
        elif word == "=" and words and words[-1] in ("<", ">", "!"):
            words[-1] += word
        else:
            words.append(word)
    return words
