"""Say how to install an optional part of birdplay into the Python that is running."""

import importlib.util
import shutil
import sys
from pathlib import Path
from subprocess import list2cmdline

_ROOT = Path(__file__).parent.parent


def needs_extra(what: str, extra: str) -> str:
    """A message that ends on a command, which works from any folder."""
    if importlib.util.find_spec("pip"):
        command = [sys.executable, "-m", "pip", "install"]
    else:  # uv makes environments that have no pip, and `make` keeps its own uv in .tools.
        uv = shutil.which("uv", path=_ROOT / ".tools" / "bin") or "uv"
        command = [uv, "pip", "install", "--python", sys.executable]
    # A checkout need not be installed, and by its name an installer would ask PyPI for it.
    is_checkout = (_ROOT / "app.py").exists() and (_ROOT / "pyproject.toml").exists()
    wanted = f'-e "{_ROOT}[{extra}]"' if is_checkout else f'"birdplay[{extra}]"'
    return (
        f"{what} needs the extra birdplay[{extra}]. "
        f"Install it, and start birdplay again: {list2cmdline(command)} {wanted}"
    )
