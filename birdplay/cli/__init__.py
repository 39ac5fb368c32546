"""The `birdplay` command: parse arguments, call the workspace, print."""

import gc
import io
import logging
import signal
import sys

from birdplay.errors import BirdplayError
from birdplay.options import with_flags

_BAD_INPUT = 2


def main() -> None:
    gc.set_threshold(20_000)  # Importing makes many objects and no garbage to look for.
    from birdplay.cli.commands import app
    from birdplay.cli.output import printable

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every terminal speaks UTF-8.
    progress = logging.getLogger("birdplay")
    progress.addHandler(logging.StreamHandler())
    progress.setLevel(logging.INFO)
    # Leave through the usual exits, so that clones are dropped and the server is stopped.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app(prog_name="birdplay")
    except BirdplayError as error:
        print(f"birdplay: {printable(with_flags(str(error)))}", file=sys.stderr)
        sys.exit(_BAD_INPUT)
