"""Dashboard: start, read and compare runs."""

from components.dashboard.frame import dashboard
from components.shell.page import DASHBOARD, page
from components.widgets import clicks

with page(DASHBOARD, "All runs") as workspace:
    clicks.listen()
    dashboard(workspace)
