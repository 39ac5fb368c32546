"""Explore: a database's schema, its values and its knowledge base."""

from components.explore import explore
from components.shell import page

with page("Explore") as workspace:
    explore(workspace)
