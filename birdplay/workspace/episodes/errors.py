"""The refusals that an outside agent may want to tell apart."""

from birdplay.errors import InputError


class UnknownError(InputError):
    """There is no such run or episode."""


class TakenError(InputError):
    """The task has been played in this trial, or an id was used for another request."""


class BusyError(InputError):
    """Too many episodes are open. It may be tried again once one has ended."""
