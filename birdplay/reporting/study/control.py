"""Whether an expanded query fails for its extra join, or for the context that comes with it."""

from collections.abc import Sequence

from birdplay.morph.study.records import Controlled
from birdplay.reporting.plotting import TEAL
from birdplay.reporting.study.section import Bar, Cell, Row, Section, Table, cost, percent

TITLE = "The context control"
METHOD = (
    "DIN-SQL answers an expanded question. It then answers the seed’s question with the schema "
    "links that it made for the expanded one, and is graded by the seed’s gold. An arrow leads "
    "from the first EX to the second. A failure that is recovered was due to the harder question, "
    "and not to the wider links."
)
ADVICE = "Run the control, with a model or with the scripted stand-in."
_TRANSITIONS = ((0, 0), (0, 1), (1, 0), (1, 1))
_PART = ("Task", "Expanded question", "Links", "Its SQL", "Seed’s question", "Its SQL")


def control(model: str, title: str, findings: Sequence[Controlled]) -> Section:
    section = Section(f"{TITLE}: {title}", METHOD, notes=cost(findings))
    section.summary = {"model": model, "by_joins": []}
    rows, marks = list[Row](), {}
    for joins in (*sorted({each.joins for each in findings}), None):
        own = [each for each in findings if joins in (None, each.joins)]
        name = f"{joins} join{'s' * (joins != 1)}" if joins is not None else "All"
        counts, cells = {}, []
        for before, after in _TRANSITIONS:
            found = [e for e in own if (e.expanded_ex, e.control_ex) == (before, after)]
            part = section.add_part(f"{name}, {before} → {after}: {title}", _PART, map(_row, found))
            counts[f"{before}_to_{after}"] = len(found)
            cells.append(Cell(f"{len(found):,} ({len(found) / len(own):.1%})", part))
        failed = counts["0_to_0"] + counts["0_to_1"]
        recovered = counts["0_to_1"] / failed if failed else None
        if recovered is not None:
            part = cells[1].part or cells[0].part
            marks[name] = Bar(recovered, f"{percent(recovered)} of {failed:,}", part)
        rows.append([name, f"{len(own):,}", *cells, percent(recovered)])
        figures = {"tasks": len(own), **counts, "recovered": recovered}
        if joins is None:
            section.summary |= figures
        else:
            section.summary["by_joins"].append({"joins": joins, **figures})
    arrows = (f"{before} → {after}" for before, after in _TRANSITIONS)
    header = ("Expansions with", "Tasks", *arrows, "Failures recovered")
    section.tables["From the expansion’s EX to the seed’s"] = Table(header, rows)
    if marks:
        section.add_bars("Failures recovered", ("Joins", "Recovered"), marks, TEAL, 1)
    return section


def _row(each: Controlled) -> tuple[str, ...]:
    expanded = each.question, ", ".join(each.links), each.expanded_sql
    return each.task, *expanded, each.seed_question, each.control_sql
