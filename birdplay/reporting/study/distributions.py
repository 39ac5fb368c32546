"""How a mutation's queries and names are distributed: cycles, ΔEX and naturalness."""

from collections import defaultdict
from collections.abc import Sequence

from birdplay.morph.joins.graphs import Structure
from birdplay.morph.names.words import naturalness
from birdplay.morph.records import BUCKETS, Fate, Mutation, Naturalness, Rename, Wording
from birdplay.reporting.morphs import System, task_count
from birdplay.reporting.plotting import GOLD, GREY, ORANGE, TEAL
from birdplay.reporting.study.section import (
    REQUEST,
    Bar,
    Cell,
    Row,
    Section,
    Table,
    outcome,
    percent,
)

_DELTAS = {-1: "−1", 0: "0", 1: "+1"}


def cyclic(mutation: Mutation) -> Section:
    section = Section(
        "Cyclic queries",
        "A query is cyclic if its join graph has a cycle. Generated queries are those of both "
        "buckets. A source query counts only if it is one SELECT over tables.",
    )
    made = [(e.key, e.after, e.fate) for e in mutation.candidates if e.after and e.fate in BUCKETS]
    groups: dict[str, dict[str, Wording]] = {
        "Source": {key: each for key, each in mutation.before.items() if each.graph.nodes},
        "Generated": {key: each for key, each, _ in made},
        "Kept": {key: each for key, each, fate in made if fate is Fate.KEPT},
    }
    marks, rows = {}, []
    for name, queries in ((name, each) for name, each in groups.items() if each):
        found = [(k, e.question, e.sql) for k, e in queries.items() if _has_cycle(e)]
        part = section.add_part(
            f"Cyclic queries: {name.lower()}", ("Task", "Request", "SQL"), found
        )
        share = len(found) / len(queries)
        section.summary[name.lower()] = {"queries": len(queries), "cyclic": len(found)}
        marks[name] = Bar(share, percent(share), part)
        rows.append((name, f"{len(queries):,}", Cell(f"{len(found):,}", part), percent(share)))
    section.tables["Queries with a cycle"] = Table(("Queries", "Count", "Cyclic", "Share"), rows)
    section.add_bars("The share that is cyclic", ("Queries", "Cyclic"), marks, TEAL, 1)
    return section


def _has_cycle(query: Wording) -> bool:
    return len(query.graph.edges) > 2 and Structure.of(query.graph).cycles > 0


def deltas(mutation: Mutation, systems: Sequence[System]) -> Section:
    section = Section(
        "Counts of ΔEX",
        "ΔEX is −1 where a system solved the seed and failed its expansion, +1 for the reverse, "
        "and otherwise 0. Both buckets count. With trials, each is a part of its task.",
        summary={"systems": []},
    )
    rows, header = list[Row](), ("Task", "Seed", "Expanded", REQUEST)
    for system in systems:
        if not (pairs := [each for own in system.deltas().values() for each in own]):
            continue
        marks, counts = {}, {}
        for delta, label in _DELTAS.items():
            own = [each for each in pairs if each.delta == delta]
            listed = (
                (p.after.key, outcome(p.before), outcome(p.after, p.trials), p.after.request)
                for p in own
            )
            part = section.add_part(f"ΔEX {label}: {system.title}", header, listed)
            counts[str(delta)] = count = task_count(own)
            marks[label] = Bar(count, f"{count:,}", part)
        section.summary["systems"].append({"system": system.title, "counts": counts})
        rows.append([system.title, *(Cell(each.text, each.part) for each in marks.values())])
        section.add_bars(f"ΔEX: {system.title}", ("ΔEX", "Tasks"), marks, [ORANGE, GREY, TEAL], 0)
    if rows:
        section.tables["Tasks by ΔEX"] = Table(("System", *_DELTAS.values()), rows)
    else:
        section.advice = f"Run one player on both {mutation.source} and {mutation.name}."
    return section


def naturalness_shares(mutation: Mutation) -> Section:
    section = Section(
        "Naturalness of names",
        "Every table and column is rated by a word list: N1 is all full words, N2 can be "
        "recognised, and N3 is opaque. SQLMorph rates them with the SNAILS classifier instead.",
        summary={"databases": []},
    )
    databases: dict[str, list[Rename]] = defaultdict(list)
    for each in mutation.renames:
        databases[each.database].append(each)
    rows, header = list[Row](), ("Place", "Name", "New name")
    marks: dict[str, dict[str, Bar]] = {"before": {}, "after": {}}
    for database, names in databases.items():
        shares: dict[str, dict[str, float]] = {"before": {}, "after": {}}
        rated = {
            "before": [each.naturalness for each in names],
            "after": [naturalness(e.new) if e.changes else e.naturalness for e in names],
        }
        for when, ratings in rated.items():
            cells = []
            for level in Naturalness:
                own = [e for e, rating in zip(names, ratings, strict=True) if rating is level]
                listed = ((each.place, each.old, each.new) for each in own)
                part = section.add_part(f"{level} names of {database}, {when}", header, listed)
                shares[when][level] = share = len(own) / len(names)
                marks[when][f"{database}: {level}"] = Bar(share, percent(share), part)
                cells.append(Cell(percent(share), part))
            rows.append([database, f"{when.capitalize()} renaming", f"{len(names):,}", *cells])
        section.summary["databases"].append({"database": database, "names": len(names), **shares})
    levels = (each.label for each in Naturalness)
    section.tables["Shares by database"] = Table(("Database", "When", "Names", *levels), rows)
    colours = [TEAL, GOLD, ORANGE] * len(databases)
    for when, own_marks in marks.items() if databases else ():
        section.add_bars(f"Names {when} renaming", ("Names", "Share"), own_marks, colours, 1)
    return section
