"""Explore: a database's schema, its values and its knowledge base."""

from components.explore.frame import explore
from components.shell.page import EXPLORE, page

with page(EXPLORE) as workspace:
    explore(workspace)
