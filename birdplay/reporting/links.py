"""Where a mark leads: to the tasks that it stands for."""

from urllib.parse import urlencode

from birdplay.reporting.slices import Facet
from birdplay.runs.run import Run


def tasks_of(run: Run, facet: Facet | None = None, value: str = "", *, failed: bool = False) -> str:
    """A query string of the Debug page."""
    part = {"by": facet.value, "is": value} if facet else {}
    return urlencode({"run": run.id, **part, "show": "failed" if failed else "all"})
