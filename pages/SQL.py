"""SQL: run anything on a private copy of a database."""

from components.shell.page import SQL, page
from components.sql.console import sql_console

with page(SQL) as workspace:
    sql_console(workspace)
