"""What is known of a player in either seat."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import ClassVar, Self

from birdplay.errors import InputError, ModelError
from birdplay.llm.client import ModelClient
from birdplay.llm.endpoint import Role
from birdplay.llm.models import Models
from birdplay.session.events import Seat


@dataclass(frozen=True)
class Player:
    """A kind as its table holds it, or the same with its model named."""

    seat: ClassVar[Seat]

    name: str
    """As it is typed and stored, such as `oracle` or `search:big`."""
    label: str
    """What a picker calls its kind."""
    title: str
    """What a transcript or a run calls it. It says "model" only if a model plays."""
    _: KW_ONLY
    external: bool = False
    """birdplay does not make its moves."""
    uses_model: bool = False
    model: str = ""
    """Blank for the seat's usual one."""

    @property
    def usage(self) -> str:
        """How its name is written, for help."""
        return f"{self.name}:NAME" if self.uses_model else self.name

    def choices(self) -> list[Self]:
        """What a picker offers of this kind."""
        return [self]

    def given(self, argument: str) -> Self | None:
        """The player that `name:argument` stands for, or None if there is none."""
        return self.with_model(argument) if self.uses_model else None

    def with_model(self, model: str) -> Self:
        name, title = f"{self.name}:{model}", f"{self.title} ({model})"
        return replace(self, name=name, title=title, model=model)

    def checked(self, models: Models) -> Self:
        """Itself under its full name, or an `InputError` if what it plays with is lacking."""
        return self

    def client(self, models: Models) -> ModelClient:
        """For a player who is seated already, so a model that is not set up is an outage."""
        try:
            return models.client(Role(self.seat), self.model)
        except InputError as error:  # A key that was not remembered is gone after a restart.
            raise ModelError(str(error)) from None
