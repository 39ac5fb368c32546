"""Annotate: mark a task's ambiguities and prove them, review a team's work, and export it."""

from components.annotate.router import annotate
from components.shell.page import ANNOTATE, page
from components.widgets import clicks

with page(ANNOTATE, "The queue") as workspace:
    clicks.listen()
    annotate(workspace)
