"""Class: share the app, set a task, and watch the class play it."""

from components.classroom.host import classroom
from components.shell.page import CLASS, page
from components.widgets import clicks

with page(CLASS) as workspace:
    clicks.listen()
    classroom(workspace)
