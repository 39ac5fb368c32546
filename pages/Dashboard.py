"""Dashboard: start, read and compare runs."""

from components import picks
from components.dashboard import dashboard
from components.shell import DASHBOARD, page

with page("Dashboard", (DASHBOARD, "All runs"), for_guests=False) as workspace:
    picks.listen()
    dashboard(workspace)
