"""Start a module of birdplay in a fresh interpreter."""

import sys
from pathlib import Path

_PACKAGE_PARENT = Path(__file__).resolve().parents[2]


def python_command(module: str, *arguments: object) -> list[str]:
    """Runs `module.main()` whether or not birdplay is installed, and from any folder."""
    code = (
        f"import sys; sys.path.append({str(_PACKAGE_PARENT)!r}); from {module} import main; main()"
    )
    return [sys.executable, "-P", "-c", code, *map(str, arguments)]
