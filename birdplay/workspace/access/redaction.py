"""Keep the host's paths and servers out of the errors that anybody else reads."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from birdplay.errors import BirdplayError, InputError
from birdplay.llm.endpoint import Role
from birdplay.llm.models import Models
from birdplay.sharing import without_places


class Redaction:
    def __init__(self, home: Path, models: Models) -> None:
        self._home, self._models = home, models

    def text(self, error: str) -> str:
        places = [str(self._home)]
        with contextlib.suppress(InputError):  # It may be the very error that is to be shown.
            places += [self._models.endpoint(role).address for role in Role]
        return without_places(error, places)

    @contextlib.contextmanager
    def errors(self) -> Iterator[None]:
        try:
            yield
        except BirdplayError as error:
            error.args = (self.text(str(error)),)
            raise
