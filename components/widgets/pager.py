"""Show a long list a page at a time."""

from collections.abc import Sequence
from typing import TypeVar

from streamlit.delta_generator import DeltaGenerator

_Item = TypeVar("_Item")


def one_page(
    place: DeltaGenerator, label: str, items: Sequence[_Item], size: int, key: str
) -> Sequence[_Item]:
    """The page that is chosen. With only one, nothing is drawn."""
    if len(items) <= size:
        return items
    start = place.selectbox(
        label,
        range(0, len(items), size),
        format_func=lambda n: f"{n + 1:,} to {min(n + size, len(items)):,}",
        key=key,
        label_visibility="collapsed",
        width=170,
    )
    return items[start : start + size]
