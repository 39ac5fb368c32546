"""The part of an editor's text that is to be run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Selection:
    text: str
    spans: tuple[tuple[int, int], ...] = ()
    """The start and end of each highlighted part, in order. With none, the whole text is meant."""

    @property
    def sql(self) -> str:
        return "\n".join(self.text[start:end] for start, end in self.spans or [(0, None)])

    def place(self, offset: int) -> tuple[int, int]:
        """The line and column in the whole text, from 1, of an offset in `sql`."""
        for start, end in self.spans:
            if offset <= end - start:
                offset += start
                break
            offset -= end - start + 1
        before = self.text[:offset]
        return before.count("\n") + 1, len(before) - before.rfind("\n")
