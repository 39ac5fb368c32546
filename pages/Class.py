"""Class: share the app, set a task, and watch the class play it."""

from components import picks
from components.classroom import classroom
from components.shell import page

with page("Class", for_guests=False) as workspace:
    picks.listen()
    classroom(workspace)
