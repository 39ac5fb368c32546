"""Search for a witness."""

import threading
from collections.abc import Sequence

from sqlglot import exp

from birdplay.db import catalog
from birdplay.debugging.lucky.witness import ChangedRow, Excerpt, Witness
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.grading.runtime import Runtime
from birdplay.morph.parsing import parse


def find_witness(
    runtime: Runtime, setup: PhaseSetup, texts: Sequence[str], cancel: threading.Event | None = None
) -> Witness | None:
    """For an answer that passes. None if nothing that was tried tells it from the gold."""
    limits, phase = runtime.grader.limits(cancel), setup.phase
    with runtime.sandboxes.open(setup.database, *setup.steps) as snapshot:
        tree = parse(texts[-1], snapshot.dialect)
        if tuple(texts) == phase.gold or not isinstance(tree, exp.Select):
            return None
        named = frozenset(each.name.lower() for each in tree.find_all(exp.Table))
        for table in catalog.read_tables(snapshot, named):
            key = table.columns[0].sql_name
            for test in tree.find_all(exp.GTE, exp.GT, exp.LT, exp.LTE):
                if not (isinstance(test.this, exp.Column) and test.expression.is_int):
                    continue
                name, value = test.this.name, test.expression.name
                where = f"WHERE {key} = (SELECT min({key}) FROM {table.sql_name})"
                change = f"UPDATE {table.sql_name} SET {name} = {value} {where}"
                own, gold = (snapshot.run([change, *each], limits) for each in (texts, phase.gold))
                if own.error or gold.error or setup.rule.matches(own, gold, phase, lambda: None):
                    continue
                row = f"SELECT * FROM {table.sql_name} {where}"
                old, new = snapshot.run([row], limits), snapshot.run([change, row], limits)
                changed = ChangedRow(
                    table=table.title,
                    columns=tuple(old.names),
                    before=old.rows[0],
                    after=new.rows[0],
                )
                return Witness(
                    statements=(change,),
                    changes=(changed,),
                    answer=Excerpt.of(own),
                    gold=Excerpt.of(gold),
                    sentence=f"If a row of {table.title} had {name} {value}, the two would differ.",
                )
    return None
