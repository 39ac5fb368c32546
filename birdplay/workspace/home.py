"""Open a home folder's store and datasets, without the database drivers or the players."""

import os
from typing import Self

from birdplay.errors import InputError
from birdplay.importing.library import Library
from birdplay.settings import load_settings
from birdplay.store.file import StoreFile

PathLike = str | os.PathLike[str]
STORE_FILE = "birdplay.sqlite"


class Home:
    """A `Workspace` is built on one. A command that only reads needs no more, and starts sooner."""

    def __init__(self, folder: PathLike | None = None, postgres: str | None = None) -> None:
        self.settings = load_settings(home=folder, postgres=postgres)
        place = self.settings.home
        try:
            place.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.store = StoreFile(place / STORE_FILE)
            self.library = Library(place / "datasets")
        except OSError as error:
            raise InputError(
                f"{place} cannot be birdplay's home ({error.strerror}). Set BIRDPLAY_HOME."
            ) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.store.close()
