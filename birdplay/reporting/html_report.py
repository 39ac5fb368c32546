"""A run as one HTML file, which needs no network and no birdplay to be read."""

from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from birdplay.metrics.scores import Technique
from birdplay.reporting import facts, figures, paper, regrades, top_k, trial_figures, trials
from birdplay.reporting.comparison import ALIKE, Comparison
from birdplay.reporting.scaling import sweeps
from birdplay.reporting.slices import LUCKY, Facet, parts, tasks_of
from birdplay.runs.attempt import Attempt
from birdplay.runs.labels import Label
from birdplay.runs.run import Run


def html_report(
    run: Run,
    others: Sequence[Run],
    labels: dict[str, Label],
    comparison: Comparison | None,
    sentences: dict[str, str],
) -> bytes:
    """The `others` give the run's sweep over patience, if it is part of one.

    The `sentences` are those of the explanations, by case.
    """
    found = sweeps([run, *others])
    swept = [each for each in found if len(each.runs) > 1 and any(r is run for r in each.runs)]
    gradable = run.gradable
    charts = {
        trials.TITLE: trial_figures.curves(run),
        "From request to follow-up": figures.funnel(gradable) if gradable.results else None,
        facts.EDITS_TITLE: figures.edits(gradable),
        "Why tasks failed": figures.causes(gradable),
        facts.spending_title(run): figures.spending(gradable),
        "EXP against EXR": figures.overlap(gradable, Technique.VALUE_SETS),
        "Reward against patience": figures.patience(swept, phase_1=False) if swept else None,
        **{f"Reward by {f.label.lower()}": figures.slices(run, f) for f in Facet if f.is_trait},
    }
    notes = [" ".join(run.method), facts.blameless_sentence(run), *run.warnings]
    notes += [*(each.sentence for each in swept), facts.scope_sentence(run)]
    metrics, most = list(facts.mean_scores(run)), run.trials
    alike = comparison.failed_alike() if comparison else []
    return rendered(
        "report.html",
        run=run,
        facts=facts,
        top_k=top_k,
        trials=trials,
        regrades=regrades,
        others=others,
        notes=filter(None, [*notes, *(comparison.warnings if comparison else ())]),
        comparison=comparison,
        alike=[(a.key, sentences.get(a.case, "")) for a, *_ in alike],
        why_alike=ALIKE,
        lucky=tasks_of(run, Facet.LUCK, LUCKY) if parts(run, Facet.LUCK) else "",
        charts={title: figure for title, figure in charts.items() if figure},
        metrics=metrics,
        tasks=[
            (
                _links(run, each),
                _cells(each, most, labels.get(each.case), metrics),
                sentences.get(each.case),
            )
            for each in run.results
        ],
    )


def rendered(template: str, **values: object) -> bytes:
    templates = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined
    )
    page = templates.get_template(template)
    return page.render(values, paper=paper, plotly=get_plotlyjs()).encode()


def _links(run: Run, attempt: Attempt) -> list[str]:
    return [tasks_of(run), *(tasks_of(run, f, value) for f in Facet for value in f.of(attempt))]


def _cells(
    attempt: Attempt, most: int, label: Label | None, metrics: Sequence[str]
) -> tuple[str, ...]:
    said = ": ".join(filter(None, (label.fault, label.note))) if label else ""
    reward = f"{attempt.reward:g}" if attempt.gradable else ""
    scores = facts.own_scores(attempt.scores, attempt.speed) if attempt.scores else {}
    measured = (scores.get(name, "") for name in metrics)
    verdicts = facts.both_verdicts(attempt)
    name = facts.with_trial(attempt.key, attempt, most)
    return name, reward, *verdicts, *measured, attempt.failure_label, said, attempt.request
