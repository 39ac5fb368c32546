"""A tree's vote: its candidates by result, the gold's word on each, and where they disagree."""

from collections.abc import Sequence
from functools import partial

from markupsafe import Markup

from birdplay.errors import BirdplayError
from birdplay.solvers.alpha_sql.tree import Tree
from birdplay.solvers.alpha_sql.vote import Candidate, Judgement
from birdplay.workspace.trees.service import Trees
from components.search.picture import letter
from components.search.query import query_markup
from components.text import counted, empty_state, heading, html, joined, note, quiet, show, tag
from components.widgets.clicks import pick
from components.widgets.differences import clause_table
from components.widgets.live import Slow

_SHOWN = 50
_LESSON = (
    "Each end of a path has one vote for its result, and the most votes win. Reward only steered "
    "the search: it is how far sampled queries agreed, and not whether they were right. "
    "Letters go by rank, so a result’s letter can change as the tree grows."
)


def vote_panel(trees: Trees, tree: Tree, slow: Slow | None, revision: int) -> None:
    """With no `slow`, the search is still going, and the gold is not asked."""
    if not (found := tree.candidates()):
        empty_state("No path has ended in SQL that runs." if slow else "No path has ended yet.")
        return
    unjudged, judgement = trees.why_unjudged(tree), None
    if slow and not unjudged:
        basis = tree.id, revision, trees.gold_version(tree)
        given = slow.get("Asking the gold…", basis, partial(trees.judge, tree))
        unjudged, judgement = (
            (str(given), None) if isinstance(given, BirdplayError) else (None, given)
        )
    rows = (_row(trees, tree, found, rank, judgement) for rank in range(min(len(found), _SHOWN)))
    rest = quiet(f"And {len(found) - _SHOWN:,} more results.") * (len(found) > _SHOWN)
    show(_headline(found, judgement, settled=bool(slow)) + quiet(unjudged or "") + quiet(_LESSON))
    show(html('<div id="candidates">{}</div>{}', joined(rows), rest))
    if len(found) > 1:
        clauses = trees.disagreement(tree, found[0].sql, found[1].sql)
        lead = quiet("A and B differ in these clauses. A vote cannot tell which the user means.")
        show(heading("What to ask the user about") + lead + clause_table(clauses, ("A", "B")))


def _headline(found: Sequence[Candidate], judgement: Judgement | None, *, settled: bool) -> Markup:
    votes = sum(each.votes for each in found)
    said = f"A {'wins' if settled else 'leads'} with {found[0].votes} of {counted(votes, 'vote')}"
    tied = len(found) > 1 and found[1].votes == found[0].votes
    said += ", on a tie-break." if tied else "."
    if not judgement:
        return note(said)
    if judgement.top(1):
        return note(f"✓ {said} The gold accepts it.", "pass")
    if any(judgement.accepted):
        instead = f", and would accept {letter(judgement.accepted.index(True))}"
    elif judgement.upper_bound:
        instead = ", but would accept another query with the rows of one of these results"
    else:
        instead = " and every other candidate" * (len(found) > 1)
    return note(f"✗ {said} The gold rejects it{instead}.", "fail")


def _row(
    trees: Trees,
    tree: Tree,
    found: Sequence[Candidate],
    rank: int,
    judgement: Judgement | None,
) -> Markup:
    each, verdict = found[rank], Markup()
    if judgement:
        verdict = tag("✓ accepted", "pass") if judgement.accepted[rank] else tag("✗ rejected")
    voters = joined(pick(str(node.id), "node", node.id, style="bp-chip") for node in each.nodes)
    return html(
        '<details class="bp-candidate"><summary><b>{}</b>'
        '<div class="bp-bar"><div style="width: {}%"></div></div><span>{}</span>'
        '<span class="bp-quiet">reward {}</span><span>{}</span></summary>'
        '{}<div class="bp-quiet">Its voters: {}</div></details>',
        letter(rank),
        round(100 * each.votes / found[0].votes),
        counted(each.votes, "vote"),
        f"{each.reward:.2f}",
        verdict,
        query_markup(trees, tree, each.nodes[0].trial or 0),
        voters,
    )
