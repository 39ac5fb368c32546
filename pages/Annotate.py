"""Annotate: mark a task's ambiguities and prove them, review a team's work, and export it."""

from components import picks
from components.annotate.router import annotate
from components.shell import ANNOTATE, page

with page("Annotate", (ANNOTATE, "The queue")) as workspace:
    picks.listen()
    annotate(workspace)
