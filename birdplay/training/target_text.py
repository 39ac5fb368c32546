"""What a T5 is taught to write: the gold on one line, in lower case where case means nothing.

BIRD's baseline also lowercases the inner words of a literal, which changes what a query finds.
"""

import re
import string
from collections.abc import Iterator, Sequence

from birdplay.db import lexer
from birdplay.tasks.dataset import Dialect

_VERBATIM = re.compile(r"""[eE]?'|["$\\]""")
_QUOTES = ("'", '"')
# Neither engine folds the case of other letters.
_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


def target_text(gold: Sequence[str], dialect: Dialect) -> str:
    """Comments are dropped, since on one line they would swallow the SQL after them."""
    *earlier, last = [line for text in gold if (line := "".join(_pieces(text, dialect)))] or [""]
    return "".join(f"{line.removesuffix(';')}; " for line in earlier) + last


def _pieces(text: str, dialect: Dialect) -> Iterator[str]:
    spans = list(lexer.token_spans(text, dialect))
    for index, (start, end) in enumerate(spans):
        token = text[start:end]
        if gap := text[spans[index - 1][1] : start] * bool(index):
            spaced_after = index + 1 < len(spans) and spans[index + 1][0] > end
            if text[spans[index - 1][1] - 1] == token[0] == "'" and "\n" in gap:
                yield "\n"  # PostgreSQL joins two literals, but only across a line break.
            elif not (token == "," and spaced_after):
                yield " "
        touches_quote = text.endswith(_QUOTES, 0, start) or text.startswith(_QUOTES, end)
        yield token if touches_quote or _VERBATIM.match(token) else token.translate(_LOWER)
