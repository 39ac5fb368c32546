"""What a solver is asked. It is stored with trees, so a field may be added but never changed."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from birdplay.tasks.dataset import Dialect


class Problem(BaseModel):
    """No field can hold gold."""

    model_config = ConfigDict(frozen=True)

    dataset: str
    database: str
    dumps_digest: str
    dialect: Dialect
    question: str
    hint: str = ""
    """BIRD-SQL's evidence, or in a session the submissions that failed."""
    has_evidence: bool = False
    """It is a single turn on a BIRD-SQL question, whether or not its evidence is given."""
    knowledge: str = ""
    meanings: dict[str, str] = {}
    """By `table|column`, in lower case."""
    clarified: tuple[tuple[str, str], ...] = ()
    """Each question that the user was asked, with their answer."""
    task: str = ""
    """Its key. A free question has none."""
    phase: Literal[1, 2] = 1
    accepted: tuple[str, ...] = ()
    """The writes that passed phase 1, and so shape the database of phase 2."""

    @property
    def subject(self) -> str:
        return self.task.partition("/")[2] or f"A question on {self.database}"
