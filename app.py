"""Home: what the game is, a first session in one click, and recent work."""

from components.classroom.task import class_task, watch_class_task
from components.shell import home
from components.shell.page import HOME, page

with page(HOME) as workspace:
    home.introduction(workspace)
    class_task(workspace)
    home.how_it_works()
    home.recent_sessions(workspace)
    watch_class_task(workspace)
