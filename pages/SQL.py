"""SQL: run anything on a private copy of a database."""

from components.shell import page
from components.sql_console import sql_console

with page("SQL") as workspace:
    sql_console(workspace)
