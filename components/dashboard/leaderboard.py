"""Comparable runs ranked by reward, with the other runs and the published ones listed apart."""

from collections.abc import Sequence
from urllib.parse import urlencode

from markupsafe import Markup

from birdplay.reporting import facts, published, top_k
from birdplay.reporting.leaderboard import Leaderboard, place
from birdplay.reporting.slices import tasks_of
from birdplay.runs.run import Run
from birdplay.session.actions import Mode
from components.shell.page import DASHBOARD, DEBUG
from components.text import counted, heading, html, joined, note, quiet, show, table, tag
from components.widgets.clicks import link

_HEADER = ("Reward, with its 95% interval", "Phase 1", "Phase 2", "Tasks", "Failed")
_RANKING = (
    "Finished runs of models and of predictions are ranked, once two have the same tasks and terms."
)


def leaderboard(runs: Sequence[Run]) -> None:
    board, parts = Leaderboard.of(runs), []
    if board.rankings:
        parts.append(heading("Ranked, on the same tasks and terms"))
    for ranking in board.rankings:
        rows = [_row(run, f"{place(run, ranking)}. ") for run in ranking]
        parts.append(table((ranking[0].mode.label, *_HEADER), rows, "bp-board"))
    if board.apart:
        parts.append(heading("Not ranked") + quiet(_RANKING))
    for mode in Mode:
        if rows := [_row(run, why=why) for run, why in board.apart if run.mode is mode]:
            parts.append(table((mode.label, *_HEADER), rows, "bp-board"))
    parts.append(top_k_table(runs, runs))
    remark = "Outages and broken tasks count as failed, as they do officially."
    show(joined(parts) + quiet(f"Click a run for its charts, or a figure for its tasks. {remark}"))


def top_k_table(runs: Sequence[Run], baselines: Sequence[Run]) -> Markup:
    """Blank if none of the `runs` searched."""
    rows = [
        (link(run.title, DEBUG, tasks_of(run)), *top_k.row(run, baselines))
        for run in runs
        if run.searched
    ]
    listed = table(("Search against one shot", *top_k.HEADER), rows, "bp-board bp-top")
    return html("{}{}", listed, quiet(top_k.METHOD)) if rows else Markup()


def published_leaderboard() -> None:
    header = ("Model", "c-Interact", "Dollars a task", "a-Interact", "Dollars a task")
    rows = [(model, *(f"{n:.2f}" for n in numbers)) for model, *numbers in published.LEADERBOARD]
    show(heading("For reference only") + note(published.CREDIT) + table(header, rows, "bp-scores"))


def _row(run: Run, rank: str = "", why: str = "") -> tuple[object, ...]:
    terms = " · ".join(run.terms)
    blameless = joined(tag(f"{name}: {count:,}") for name, count in facts.blameless(run).items())
    flagged = sum(bool(each.flags) for each in run.results)
    failed = sum(each.failed for each in run.results)
    count = f"{failed:,} failed" if run.trials == 1 else counted(failed, "trial")
    return (
        html(
            '{}{} <span class="bp-quiet">{}</span>{}{}{}',
            rank,
            link(run.player, DASHBOARD, urlencode({"view": "One run", "run": run.id})),
            terms,
            tag(why) if why else "",
            blameless,
            tag(f"Flagged: {flagged:,}", "fail") if flagged else "",
        ),
        link(_reward_with_interval(run), DEBUG, tasks_of(run), "bp-reward"),
        f"{run.rate(1):.1%}",
        "" if run.mode is Mode.SINGLE else f"{run.rate(2):.1%}",
        f"{run.task_count:,}",
        link(count, DEBUG, tasks_of(run, failed=True)) if failed else "none",
    )


def _reward_with_interval(run: Run) -> Markup:
    reward, (low, high) = run.reward, run.reward_interval
    return html(
        '<b>{}</b><span class="bp-interval"><i style="left: {}%; width: {}%"></i>'
        '<u style="left: {}%"></u></span><span class="bp-quiet">{}</span>',
        f"{reward:.1%}",
        *(round(100 * share, 1) for share in (low, high - low, reward)),
        f"{low * 100:.0f} to {high * 100:.0f}",
    )
