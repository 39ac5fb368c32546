"""What the commands about runs print."""

import textwrap
from collections.abc import Sequence

from birdplay.cli import output
from birdplay.llm.usage import total
from birdplay.metrics.scores import Scores
from birdplay.players.registry import user_of
from birdplay.reporting import facts, top_k, trials
from birdplay.reporting.comparison import Comparison
from birdplay.reporting.explained import explained_sentence
from birdplay.reporting.slices import Facet, breakdowns, parts
from birdplay.runs import failures
from birdplay.runs.reliability import ALIKE_TRIALS
from birdplay.runs.run import FIRST_OPTIONS, Run

_UNLISTED = {"id", "tasks", "results", "exposures"}


def print_played_runs(runs: Sequence[Run], others: Sequence[Run], as_json: bool) -> None:
    if as_json:
        described = [
            {
                "run": run.id,
                **run.model_dump(
                    mode="json", include={"agent", "user", "mode", "patience", "seed", "results"}
                ),
                "summary": run.summary,
                "method": run.method,
                "warnings": run.warnings,
            }
            for run in runs
        ]
        output.print_json({"runs": described})
        return
    first = runs[0]
    players = " · ".join(filter(None, [first.player, first.user and user_of(first.user).title]))
    tasks = output.count(first.task_count, "task")
    tasks += f", {first.trials} trials each" * (first.trials > 1)
    output.say(f"{first.dataset}, {tasks}, {first.mode.label} · {players}\n")
    means = [facts.mean_scores(run) for run in runs]
    metrics = max(means, key=len)
    rows = [
        (
            "" if run.patience is None else run.patience,
            f"{run.reward:.3f}",
            *(f"{run.rate(phase):.1%}" for phase in (1, 2)),
            *("" if share is None else f"{share:.1%}" for share in run.verdicts.values()),
            *(mean.get(label, "") for label in metrics),
            f"{run.summary['questions']:.1f}",
            run.id,
        )
        for run, mean in zip(runs, means, strict=True)
    ]
    scores = ("Reward", "Phase 1", "Phase 2", "Official", "Strict", *metrics)
    output.print_table(("Patience", *scores, "Questions", "Run"), rows)
    output.say(
        "\nOfficial, Strict and the metrics are of phase 1. "
        f"{facts.scored_by(first)} decides the reward."
    )
    for run in runs:
        apart = [(p.name, p.task_count, f"{p.reward:.3f}") for p in parts(run, Facet.TRAINING)]
        _section((Facet.TRAINING.label, "Tasks", "Reward"), apart)
    _section(top_k.HEADER, [top_k.row(run, others) for run in runs if run.searched])
    for run in runs:
        _print_trials(run, f"At patience {run.patience}: " * (len(runs) > 1))
    if first.trials > 1:
        output.say(f"\n{trials.METHOD}")
    if (usage := total(run.usage for run in runs)).calls:
        output.say(f"\nThe models took {usage}.")
    _print_method(first)
    warnings = dict.fromkeys(warning for run in runs for warning in run.warnings)
    output.warn(each for each in warnings if each != ALIKE_TRIALS)  # That was said at the start.


def print_runs(runs: Sequence[Run], as_json: bool) -> None:
    if as_json:
        listed = [
            {"run": run.id, **run.model_dump(mode="json", exclude=_UNLISTED)}
            | {name: run.options.get(name, unset) for name, unset in FIRST_OPTIONS.items()}
            | {"summary": run.summary}
            for run in runs
        ]
        output.print_json({"runs": listed})
    elif runs:
        rows = [
            (r.id, r.dataset, r.title, f"{len(r.tasks) - r.left}/{len(r.tasks)}", f"{r.reward:.3f}")
            for r in runs
        ]
        output.print_table(("Run", "Dataset", "Players and terms", "Done", "Reward"), rows)
    else:
        output.say("There are no runs yet. Try: birdplay run demo --agent scripted")


def print_graded(run: Run, as_json: bool) -> None:
    summary = run.summary
    graded = [(each, each.verdict) for each in run.results if each.verdict]
    if as_json:
        results = [
            {
                "task": each.task,
                "database": each.database,
                "official": verdict.official,
                **verdict.model_dump(
                    include={"strict", "outcome", "error", "detail", "cause", "failed_on"}
                ),
                "metrics": each.scores and each.scores.model_dump(mode="json"),
            }
            for each, verdict in graded
        ]
        shown = ("tasks", "official", "strict", "passed", "gradable", "outcomes", "metrics")
        output.print_json(
            {
                "run": run.id,
                "phase": run.phase,
                "summary": {name: summary[name] for name in shown},
                "results": results,
                "warnings": run.notes,
            }
        )
        return
    rows = [
        (
            each.task,
            verdict.outcome.replace("_", " "),
            *(
                ("pass" if passed else "fail") if verdict.decided else ""
                for passed in (verdict.official, verdict.strict)
            ),
            failures.label(verdict.cause) if verdict.cause else "",
            textwrap.shorten(verdict.note, 120),
        )
        for each, verdict in graded
        if verdict.outcome != "no_database"
    ]
    output.print_table(("Task", "Outcome", "Official", "Strict", "Cause", "Note"), rows)
    output.say(
        f"\nOfficial {summary['official']:.1%}, strict {summary['strict']:.1%}, "
        f"of {output.count(summary['tasks'], 'task')}. Run {run.id}."
    )
    if means := facts.mean_scores(run):
        output.say(f"{facts.in_a_line(means)}.")
    if any(verdict.passed_officially is not None for _, verdict in graded):
        output.say(f"The strict verdict scores one’s own tasks, so {summary['passed']:,} pass.")
    if summary["gradable"] < summary["tasks"]:
        output.say(
            f"Of the {summary['gradable']:,} that can be graded, {summary['passed']:,} pass."
        )
    output.warn(run.notes)


def print_imported(run: Run, as_json: bool) -> None:
    if as_json:
        fields = {"case", "task", "database", "reward", "reported_reward", "failure", "flags"}
        fields.add("trial")
        sessions = [each.model_dump(mode="json", include=fields) for each in run.results]
        output.print_json(
            {"run": run.id, "sessions": sessions, "summary": run.summary, "warnings": run.warnings}
        )
        return
    most = run.trials
    rows = [
        (
            facts.with_trial(each.task, each, most),
            f"{each.reward:g}",
            "" if each.reported_reward is None else f"{each.reported_reward:g}",
            each.failure_label,
        )
        for each in run.results
    ]
    output.print_table(("Task", "By the rules", "Reported", "Cause"), rows)
    output.say(f"\n{run.title}: a reward of {run.reward:.3f} by the rules. Run {run.id}.")
    _print_trials(run)
    output.warn(run.warnings)


def print_report(
    run: Run, others: Sequence[Run], comparison: Comparison | None, as_json: bool
) -> None:
    warnings = run.warnings + (comparison.warnings if comparison else [])
    if as_json:
        against = comparison.summary if comparison else None
        cut = {
            facet.value: [{"name": p.name, "n": p.task_count, "reward": p.reward} for p in found]
            for facet, found in breakdowns(run).items()
        }
        output.print_json(
            {
                "run": run.id,
                "summary": run.summary,
                "breakdowns": cut,
                "against": against,
                "method": run.method,
                "warnings": warnings,
            }
        )
        return
    output.say(f"{run.title}\n")
    headline = facts.headline(run)
    output.print_table(list(headline), [list(headline.values())])
    if blameless := facts.blameless_sentence(run):
        output.say(f"\n{blameless}")
    _print_method(run)
    _print_trials(run)
    if run.trials > 1:
        output.say(f"\n{trials.METHOD}")
    unit = run.unit
    if explained := explained_sentence(run.summary["explained"], len(run.results), unit):
        output.say(f"\n{explained}")
    _section(top_k.HEADER, [top_k.row(run, others)] if run.searched else [])
    if scope := facts.scope_sentence(run):
        output.say(f"\n{scope}")
    for facet, found in breakdowns(run).items():
        rows = [(part.name, f"{part.task_count:,}", f"{part.reward:.1%}") for part in found]
        _section((facet.label, "Tasks", "Reward"), rows)
    causes = [(failures.label(each), n) for each, n in run.gradable.failures.most_common()]
    _section(("Why tasks failed", f"{unit.capitalize()}s"), causes)
    _section(facts.TECHNIQUE_HEADER, facts.mean_techniques(run))
    _section(("How it was made", ""), list(facts.provenance(run).items()))
    if comparison:
        output.say(f"\nAgainst {comparison.other.title}\n{comparison.sentence}")
        _section(("Task", "This run", "The other"), comparison.flipped_rows)
    output.warn(warnings)


def print_scores(scores: Scores, as_json: bool) -> None:
    if as_json:
        output.print_json(scores.model_dump(mode="json"))
    else:
        output.say(facts.in_a_line(facts.own_scores(scores)))
        _section(facts.TECHNIQUE_HEADER, facts.techniques(scores))


def _print_method(run: Run) -> None:
    if run.method:
        output.say(f"\n{' '.join(run.method)}")


def _print_trials(run: Run, lead: str = "") -> None:
    if run.trials > 1:
        output.say(f"\n{lead}{trials.sentence(run)}")
        _section(trials.HEADER, trials.rows(run))
        _section(trials.FLAKY_HEADER, trials.flaky_rows(run))


def _section(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    if rows:
        output.say("")
        output.print_table(header, rows)
