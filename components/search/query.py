"""One of a tree's queries: its text, its result, and the ways to other pages."""

from urllib.parse import urlencode

from markupsafe import Markup

from birdplay.solvers.alpha_sql.tree import Tree
from birdplay.solvers.stages.records import Retrieval, Trial
from birdplay.workspace.trees.service import Trees
from components.shell.page import DEBUG, SQL
from components.text import counted, html, joined, note, quiet, table
from components.widgets.clicks import link
from components.widgets.result_grid import grid_markup


def block(text: str, style: str = "bp-code") -> Markup:
    return html('<div class="bp-block {}" tabindex="0">{}</div>', style, text)


def query_markup(trees: Trees, tree: Tree, place: int) -> Markup:
    trial = tree.trials[place]
    return block(trial.sql) + query_links(trees, tree, place) + result_markup(trial)


def query_links(trees: Trees, tree: Tree, place: int) -> Markup:
    where = tree.problem.model_dump(include={"dataset", "database"})
    case = trees.case_id(tree, place)
    return html(
        '<nav class="bp-steps">{}{}</nav>',
        link("Open in SQL", SQL, urlencode({**where, "sql": tree.trials[place].sql})),
        link("Open in Debug", DEBUG, f"case={case}") if case else "",
    )


def result_markup(trial: Trial) -> Markup:
    if not (grid := trial.grid):
        return note(trial.error or "", "fail bp-code")
    rows = counted(trial.rows, "row")
    return grid_markup(
        grid, f"The first {len(grid.rows)} of {rows}" if grid.truncated else rows, "short"
    )


def matches_table(found: Retrieval) -> Markup:
    rows = [(m.keyword, f"{m.table}.{m.column}", m.value, f"{m.score:.2f}") for m in found.matches]
    listed = table(("Keyword", "Column", "Value", "Likeness"), rows)
    none = quiet("No value in the database resembles a keyword.")
    return (listed if rows else none) + joined(map(quiet, found.notes))
