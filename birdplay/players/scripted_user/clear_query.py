"""Find what the clear request says in the place where the ambiguous one has a term."""

import re
from difflib import SequenceMatcher

from birdplay.players.scripted_user import words

_TOKEN = re.compile(r"\S+")
_MOST_WORDS = 60


def clear_wording(term: str, ambiguous: str, clear: str) -> str | None:
    """None if the term is not in the request, or if the clear one adds nothing to it."""
    found = re.search(rf"(?<!\w){re.escape(term)}(?!\w)", ambiguous, re.IGNORECASE)
    if not term or not found or not clear:
        return None
    before, after = list(_TOKEN.finditer(ambiguous)), _TOKEN.findall(clear)
    inside = [
        i for i, t in enumerate(before) if t.start() < found.end() and t.end() > found.start()
    ]
    first, last = inside[0], inside[-1] + 1
    matcher = SequenceMatcher(None, [_key(t[0]) for t in before], list(map(_key, after)), False)
    kept: list[int] = []
    for kind, start, end, new_start, new_end in matcher.get_opcodes():
        if kind == "equal":
            kept += [new_start + i - start for i in range(max(start, first), min(end, last))]
        elif (start < last and end > first) or (kind == "insert" and first <= start <= last):
            kept += range(new_start, new_end)
    if not kept or len(kept) > _MOST_WORDS:
        return None
    wording = " ".join(after[min(kept) : max(kept) + 1]).strip(" ,;:.?!").replace("`", "")
    return wording if words.stems(wording) - words.stems(term) else None


def _key(token: str) -> str:
    return token.lower().strip(".,;:?!")
