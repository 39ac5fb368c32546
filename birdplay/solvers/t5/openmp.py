"""Keep torch's threads from spinning while they wait for each other."""

import os


def spin_briefly() -> None:
    """Call it before torch is imported. On cores that are shared, it is several times as fast."""
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
