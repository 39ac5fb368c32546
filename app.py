"""Home: what the game is, a first session in one click, and recent work."""

from components.classroom.coursework import closed_assignments, open_assignments
from components.classroom.own_code import first_sight_of_code
from components.shell import home
from components.shell.page import HOME, page

with page(HOME) as workspace:
    first_sight_of_code()
    open_assignments()
    home.introduction(workspace)
    home.how_it_works()
    closed_assignments()
    home.recent_sessions(workspace)
