"""A tree's vote: its candidates by result, the gold's word on each, and where they disagree."""

from collections.abc import Mapping, Sequence
from functools import partial

from markupsafe import Markup

from birdplay.errors import BirdplayError
from birdplay.session.inquiry import LETTERS
from birdplay.solvers.alpha_sql.losses import SearchLoss
from birdplay.solvers.alpha_sql.steering import hint_votes
from birdplay.solvers.alpha_sql.tree import Tree
from birdplay.solvers.alpha_sql.vote import Candidate, Judgement
from birdplay.solvers.stages.losses import Loss
from birdplay.workspace.trees.service import Trees
from components.search.query import query_markup
from components.text import counted, empty_state, heading, html, joined, note, quiet, show, tag
from components.widgets.clicks import pick
from components.widgets.differences import clause_table
from components.widgets.live import Slow

_SHOWN = 50
_NAMED = 4
_VERDICTS = {True: tag("✓ accepted", "pass"), False: tag("✗ rejected"), None: ""}
_LOSSES = {
    Loss.PRUNED: "No schema has all that the gold needs. The nearest lacks {}.",
    Loss.NEVER_GENERATED: "No Write or Revise node holds a right query.",
    Loss.BROKEN: "Each right query was rewritten by a revision:",
    Loss.NOT_CHOSEN: "The right answer was lost in the vote. It is at",
}
_NO_VOTE = "No path has ended in SQL that runs yet."
_LESSON = (
    "Each end of a path has one vote for its result, and the most votes win. Reward only steered "
    "the search: it is how far sampled queries agreed, and not whether they were right. "
    "Letters go by rank in the whole search."
)


def vote_panel(
    trees: Trees, tree: Tree, letters: Mapping[str, str], slow: Slow | None, *, settled: bool
) -> None:
    """With no `slow`, the gold is not asked. A vote is `settled` once the search is over."""
    if not (found := tree.candidates()):
        empty_state("No path has ended in SQL that runs." if settled else _NO_VOTE)
        return
    names = [letters[each.digest] for each in found]
    unjudged, judgement, loss = trees.why_unjudged(tree), None, None
    if slow and not unjudged:
        queries = tuple(tuple(each.queries) for each in found)
        basis = tree.id, queries, len(tree.nodes), tree.ending, trees.gold_version(tree)
        given = slow.get("Asking the gold…", basis, partial(trees.review, tree))
        if isinstance(given, BirdplayError):
            unjudged = str(given)
        elif given:
            judgement, loss = given
    accepted = judgement.accepted if judgement else [None] * len(found)
    rows = (
        _row(trees, tree, each, name, each.votes / found[0].votes, verdict)
        for each, name, verdict in zip(found[:_SHOWN], names, accepted, strict=False)
    )
    rest = quiet(f"And {len(found) - _SHOWN:,} more results.") * (len(found) > _SHOWN)
    headline = _headline(found, names, judgement, settled=settled)
    verdicts = dict(zip(names, accepted, strict=True))
    if settled:
        headline += _after_asking(tree, verdicts)
    headline += _below_hints(tree, letters, verdicts)
    if settled and loss:
        headline += _loss(loss)
    show(headline + quiet(unjudged or ""))
    show(html('<div id="candidates">{}</div>{}{}', joined(rows), rest, quiet(_LESSON)))
    if len(found) > 1 and not (tree.inquiry and tree.inquiry.questions):
        clauses = trees.disagreement(tree, found[0].sql, found[1].sql)
        first, second = names[:2]
        lead = quiet(
            f"{first} and {second} differ in these clauses. "
            "A vote cannot tell which the user means."
        )
        show(heading("What to ask the user about") + lead + clause_table(clauses, (first, second)))


def tally(tree: Tree, letters: Mapping[str, str]) -> Markup:
    """The votes alone, as the search knows them."""
    if not (found := tree.candidates()[:_SHOWN]):
        return quiet(_NO_VOTE)
    rows = (
        html(
            '<tr><td><b>{}</b></td><td>{}</td><td style="width: 70%">{}</td></tr>',
            letters[each.digest],
            counted(each.votes, "vote"),
            _bar(each.votes / found[0].votes),
        )
        for each in found
    )
    return html('<table id="tally" class="bp-list bp-uct">{}</table>', joined(rows))


def voters(candidate: Candidate) -> Markup:
    chips = (pick(str(node.id), "node", node.id, style="bp-chip") for node in candidate.nodes)
    return html('<div class="bp-quiet">Its voters: {}</div>', joined(chips))


def _bar(share: float) -> Markup:
    return html('<div class="bp-bar"><div style="width: {}%"></div></div>', round(100 * share))


def _headline(
    found: Sequence[Candidate], names: Sequence[str], judgement: Judgement | None, *, settled: bool
) -> Markup:
    votes = counted(sum(each.votes for each in found), "vote")
    said = f"{names[0]} {'wins' if settled else 'leads'} with {found[0].votes} of {votes}"
    tied = len(found) > 1 and found[1].votes == found[0].votes
    said += ", on a tie-break." if tied else "."
    if not judgement:
        return note(said)
    if judgement.top(1):
        return note(f"✓ {said} The gold accepts it.", "pass")
    if any(judgement.accepted):
        instead = f", and would accept {names[judgement.accepted.index(True)]}"
    elif judgement.upper_bound:
        instead = ", but would accept another query with the rows of one of these results"
    else:
        instead = " and every other candidate" * (len(found) > 1)
    return note(f"✗ {said} The gold rejects it{instead}.", "fail")


def _after_asking(tree: Tree, verdicts: Mapping[str, bool | None]) -> Markup:
    """Only if the answers led the agent away from the vote's own winner."""
    if not (tree.inquiry and tree.inquiry.submitted):
        return Markup()
    name = LETTERS[tree.inquiry.submitted]
    said = f"After asking the user, the agent submitted {name}."
    if (accepted := verdicts.get(name)) is None:
        return note(said)
    if accepted:
        return note(f"✓ {said} The gold accepts that.", "pass")
    return note(f"✗ {said} The gold rejects that.", "fail")


def _below_hints(
    tree: Tree, letters: Mapping[str, str], verdicts: Mapping[str, bool | None]
) -> Markup:
    lines = [
        html(
            "<div>Below {}, <b>{}</b> leads with {} of {}.{}</div>",
            pick(hint.name, "node", hint.id),
            letters[leader.digest],
            leader.votes,
            counted(votes, "vote"),
            _VERDICTS[verdicts[letters[leader.digest]]],
        )
        for hint, leader, votes in hint_votes(tree)
    ]
    others = quiet("Other branches never heard the hint, and vote until they are pruned.")
    return html('<div id="hinted" class="bp-note">{}{}</div>', joined(lines), others) * bool(lines)


def _loss(found: SearchLoss) -> Markup:
    if not (loss := found.diagnosis.loss) or loss is Loss.CUT_SHORT:
        return Markup()
    nodes = (pick(each.name, "node", each.id, style="bp-chip") for each in found.nodes[:_NAMED])
    return html(
        '<div id="diagnosis"><b>{}.</b> {} {}{}</div>',
        loss.label,
        _LOSSES[loss].format(", ".join(found.diagnosis.names)),
        joined(nodes),
        f"and {len(found.nodes) - _NAMED:,} more" * (len(found.nodes) > _NAMED),
    )


def _row(
    trees: Trees, tree: Tree, each: Candidate, name: str, share: float, accepted: bool | None
) -> Markup:
    return html(
        '<details class="bp-candidate"><summary><b>{}</b>{}<span>{}</span>'
        '<span class="bp-quiet">reward {}</span><span>{}</span></summary>'
        "{}{}</details>",
        name,
        _bar(share),
        counted(each.votes, "vote"),
        f"{each.reward:.2f}",
        _VERDICTS[accepted],
        query_markup(trees, tree, each.nodes[0].trial or 0),
        voters(each),
    )
