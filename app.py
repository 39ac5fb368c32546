"""Home: what the game is, a first session in one click, and recent work."""

from components import home
from components.shell import page

with page("Home") as workspace:
    home.introduction(workspace)
    home.how_it_works()
    home.recent_sessions(workspace)
