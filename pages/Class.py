"""Class: share the app, set a task, and watch the class play it."""

from components.classroom.host import classroom
from components.shell.page import page
from components.widgets import clicks

with page("Class", for_guests=False) as workspace:
    clicks.listen()
    classroom(workspace)
