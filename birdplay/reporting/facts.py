"""A run in words and figures, the same on a page, in a report and in a terminal."""

from birdplay.grading.rules.registry import RULES
from birdplay.metrics.registry import METRICS, metrics_for
from birdplay.metrics.scores import NOT_ASKED_FOR, Scores, Speed, Technique
from birdplay.metrics.sqlmorph import Techniques
from birdplay.runs.attempt import Attempt, mean_by_task
from birdplay.runs.failures import BLAMELESS, RunFailure
from birdplay.runs.run import ModelSettings, Run
from birdplay.runs.summary import by_exposure
from birdplay.session.actions import Mode
from birdplay.tasks.task_file import some

TECHNIQUE_HEADER = (Techniques.label, "EXP", "EXR", "F1", "")
EDITS_TITLE = "Failures by kind of edit"
_Row = tuple[str, ...]


def headline(run: Run) -> dict[str, str]:
    low, high = run.reward_interval
    found = {
        "Reward": f"{run.reward:.1%}",
        "95% interval": f"{low:.0%} to {high:.0%}",
        "Tasks": f"{run.task_count:,}",
    }
    if 0 < len((gradable := run.gradable).tasks) < len(run.tasks):
        found[f"Reward on the {gradable.task_count:,} gradable"] = f"{gradable.reward:.1%}"
    if run.has_seen_tasks:
        seen = by_exposure(run)
        found |= {f"{e.label} ({n:,})": f"{reward:.1%}" for e, (n, reward) in seen.items()}
    if run.mode is not Mode.SINGLE:
        found |= {"Phase 1": f"{run.rate(1):.1%}", "Phase 2": f"{run.rate(2):.1%}"}
    of_phase = "" if run.mode is Mode.SINGLE else ", phase 1"
    for name, share in run.verdicts.items():
        if share is not None:
            found[f"{name.capitalize()}{of_phase}"] = f"{share:.1%}"
    return found | mean_scores(run)


def with_trial(name: str, attempt: Attempt, trials: int) -> str:
    """A task's name, which in a run of several `trials` does not tell its attempts apart."""
    return f"{name}, {attempt.trial_label}" if trials > 1 else name


def mean_scores(run: Run) -> dict[str, str]:
    """Each metric's figure by its label. Empty if the run compares no results."""
    means = run.means(METRICS.keys() - {Techniques.name})
    found = {METRICS[name].label: METRICS[name].shown(means[name], of_run=True) for name in means}
    return {label: figure for label, figure in found.items() if figure}


def own_scores(scores: Scores, speed: Speed | None = None) -> dict[str, str]:
    """Each metric's figure for one prediction, by its label."""
    metrics = metrics_for([scores]).values()
    found = {m.label: m.shown(m.stored(scores, speed), of_run=False) for m in metrics}
    return {label: figure for label, figure in found.items() if figure}


def in_a_line(figures: dict[str, str]) -> str:
    return ", ".join(f"{label} {figure}" for label, figure in figures.items())


def blameless(run: Run) -> dict[str, int]:
    """How many attempts count as failed, as they do officially, through no fault of the agent's."""
    failures = run.failures
    found = {
        "Outages": failures[RunFailure.OUTAGE],
        "Left open": failures[RunFailure.LEFT_OPEN],
        "Broken tasks": failures[RunFailure.BROKEN_TASK],
        "Not decidable here": failures[RunFailure.NOT_DECIDABLE],
        "Not playable": failures[RunFailure.NOT_PLAYED],
        "Not reached": len(run.tasks) - len(run.results),
    }
    return {name: count for name, count in found.items() if count}


def blameless_sentence(run: Run) -> str | None:
    if not (counts := blameless(run)):
        return None
    listed = ", ".join(f"{name.lower()}: {count:,}" for name, count in counts.items())
    where = "Counted against the reward" if run.trials > 1 else "Counted in every score"
    said = f"{where}, as they are officially ({listed})."
    if not (rest := [each for each in run.results if each.failure not in BLAMELESS]):
        return said
    reward = mean_by_task(rest, lambda each: each.reward)
    return f"{said} On the other {len(rest):,}, the reward is {reward:.1%}."


def scope_sentence(run: Run) -> str | None:
    """Which tasks its breakdowns cover. None if they cover all."""
    count, whole = run.gradable.task_count, run.task_count
    said = (
        f"The breakdowns are of the {count:,} tasks that can be graded, and not of all {whole:,}."
    )
    return said if count < whole else None


def luck(run: Run) -> tuple[int, int]:
    """How many passes were lucky, and how many have been explained."""
    gists = [each.gist for each in run.results if each.gist]
    return sum(each.lucky for each in gists), sum(each.passes for each in gists)


def luck_sentence(run: Run) -> str:
    """Blank until a pass has been explained."""
    lucky, passes = luck(run)
    which = "" if all(each.gist for each in run.results if each.phases_passed) else " explained"
    said = f"{lucky:,} of {passes:,}{which} {'pass' if passes == 1 else 'passes'}"
    return f"{said} {'was' if (lucky or passes) == 1 else 'were'} lucky" if passes else ""


def spending_title(run: Run) -> str:
    return f"{'Coins' if run.mode is Mode.AGENTIC else 'Questions'} a task, by action"


def scored_by(run: Run) -> str:
    if run.kind == "imported":
        return "The file’s own verdicts" + ", and birdplay’s on other golds" * bool(run.regrade)
    if 0 < run.scored_strictly < len(run.gradable.tasks):
        count = f"{run.scored_strictly:,} {run.unit}s"
        return f"The strict verdict on {count}, and else the official one"
    return f"The {'strict' if run.scored_strictly else 'official'} verdict"


def both_verdicts(attempt: Attempt) -> tuple[str, str]:
    """The official and the strict one, each with the follow-up's after phase 1's."""

    def said(*verdicts: bool | None) -> str:
        return ", ".join("pass" if each else "fail" for each in verdicts if each is not None)

    return (
        said(attempt.official, attempt.follow_up_official),
        said(attempt.strict, attempt.follow_up_strict),
    )


def provenance(run: Run) -> dict[str, str]:
    usage = run.usage
    found = {
        "Run": run.id,
        "Begun": f"{run.at:%Y-%m-%d %H:%M} UTC",
        "File": run.source,
        "Dataset": run.dataset,
        "Regrade of": run.parent or "",
        "Corrected by": some(run.regrade.sources) if run.regrade else "",
        "Scored by": scored_by(run),
        "Rule": ", ".join(RULES[name].label if name in RULES else name for name in run.rules),
        "Seed": str(run.seed) if run.kind == "played" else "",
        "Digest": run.digest[:16],
        "Server": " · ".join(filter(None, (run.server_version, run.collation))),
        **{f"The {seat}’s model": _settings(m) for seat, m in run.models.items()},
        "The models took": str(usage) if usage.calls else "",
    }
    return {name: value for name, value in found.items() if value}


def _settings(model: ModelSettings) -> str:
    own = model.temperature is None
    temperature = "the server’s own temperature" if own else f"temperature {model.temperature:g}"
    return f"{temperature}, at most {model.max_tokens:,} tokens"


def mean_techniques(run: Run) -> list[_Row]:
    means = run.gradable.means({Techniques.name}).get(Techniques.name, {})
    return [
        _row(Technique(name), each, NOT_ASKED_FOR if each["f1"] is None else "")
        for name, each in means.items()
    ]


def techniques(scores: Scores) -> list[_Row]:
    return [_row(name, dict(each), each.note or "") for name, each in scores.techniques.items()]


def _row(technique: Technique, values: dict[str, float | None], note: str) -> _Row:
    numbers = (values[name] for name in ("exp", "exr", "f1"))
    return technique.label, *("" if each is None else f"{each:.3f}" for each in numbers), note
