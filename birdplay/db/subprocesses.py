"""Start a module of birdplay in a fresh interpreter, and keep it within bounds."""

import os
import signal
import sys
from pathlib import Path

_PACKAGE_PARENT = Path(__file__).resolve().parents[2]
_PASSED_ON = ("PATH", "SYSTEMROOT", "TEMP", "TMP", "LD_LIBRARY_PATH", "PYTHONHOME")


def python_command(module: str, *arguments: object) -> list[str]:
    """Runs this very birdplay's `module.main()`, whichever is installed, and from any folder."""
    code = (
        f"import sys; sys.path.insert(0, {str(_PACKAGE_PARENT)!r}); import birdplay; "
        f"del sys.path[0]; from {module} import main; main()"
    )
    return [sys.executable, "-P", "-c", code, *map(str, arguments)]


def bare_environment() -> dict[str, str]:
    """Only what Python needs to start, so that nothing of the caller's changes a result."""
    passed_on = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
    return passed_on | {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1"}


def set_alarm(seconds: int) -> None:
    """Ends this process even if birdplay itself has been killed. 0 calls it off."""
    if sys.platform != "win32":
        signal.alarm(seconds)


def restrain(memory: int, longest_file: int | None = None) -> None:
    """Limit this process, in bytes, unless something else already has."""
    if sys.platform == "linux":
        import resource

        for kind, most in ((resource.RLIMIT_DATA, memory), (resource.RLIMIT_FSIZE, longest_file)):
            if most and resource.getrlimit(kind)[1] == resource.RLIM_INFINITY:
                resource.setrlimit(kind, (most, most))
