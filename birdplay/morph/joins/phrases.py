"""Say how a query's tables relate as a person would: by things and their roles, and not by keys."""

import re
from collections import defaultdict
from collections.abc import Sequence

from birdplay.morph.joins import naming
from birdplay.morph.joins.expansions import Condition
from birdplay.morph.joins.queries import End, Equality, Node


class Phrases:
    """A node is known by its place. In an equality that is put into words, the match is second."""

    def __init__(self, nodes: Sequence[Node], equalities: Sequence[Equality]) -> None:
        self._tables = [node.table for node in nodes]
        self._ways = [*equalities, *((second, first) for first, second in equalities)]

    def noun(self, place: int) -> str:
        """A table that is read twice goes by the role in which it is reached, as "eye colour"."""
        table = self._tables[place]
        ways = (a for a, b in self._ways if b.node == place and self.leads(a, b))
        way = next(ways, None) if self._tables.count(table) > 1 else None
        return self.role(way) if way else naming.thing(table)

    def is_distinct(self, place: int) -> bool:
        return list(map(self.noun, range(len(self._tables)))).count(self.noun(place)) == 1

    def subject(self, equalities: Sequence[Equality], question: str) -> str:
        """The thing that must have a match. Of two that would do, the one that is asked about."""
        (old, new), *others = equalities
        noun = self.noun(old.node)
        if others or not (self.leads(old, new) or self.are_siblings(old, new)):
            return noun
        target = old.column.target
        ours = [table for place, table in enumerate(self._tables) if place != new.node]
        is_alone = sum(c.target == target for table in ours for c in table.columns) == 1
        is_alone &= all(target and table.sql_name != target[0] for table in ours)
        role = self.role(old)
        is_better = is_alone and mentions(question, role) and not mentions(question, noun)
        return role if is_better else noun

    def matching(
        self, equalities: Sequence[Equality], condition: Condition | None = None, question: str = ""
    ) -> str:
        """The things that have a match, as "books that have at least one review"."""
        (old, new), *others = equalities
        table, noun = self._tables[new.node], self.noun(new.node)
        column = naming.column(table, condition.column) if condition else ""
        value = f" is “{condition.value}”" if condition else ""
        whose = f" whose {column or 'name'}{value}" * bool(condition)
        if others and all(self.leads(*each) for each in equalities):
            named = f"with the {column} " * bool(column)
            which = f" {naming.thing(table)}, {named}“{condition.value}”" if condition else ""
            return f"{self._pointing([old for old, _ in equalities])} are the same{which}"
        if others and all(a == old and self.leads(b, a) for a, b in equalities):
            roles = naming.both([f"the {self.role(each)}" for _, each in equalities])
            things = naming.many(self.noun(old.node))
            return f"{things} that are {roles} of at least one {noun}{whose}"
        if others:
            has = f"has the {column or 'name'} “{condition.value}”" if condition else ""
            return self._cases(equalities, f"{noun}{whose}", has)
        subject, match = self.subject(equalities, question), f"at least one {noun}{whose}"
        things, is_own = naming.many(subject), subject == self.noun(old.node)
        if self.leads(old, new):
            role = self.role(old)
            if not condition:
                return f"{things} {f'whose {role} is' if is_own else 'that are'} on record"
            own = f"{role}’s {column}" if column else role
            return f"{things} whose {own}{value}" if is_own else things + whose
        if self.leads(new, old) or not is_own:
            who, has, is_ = f"{things} that", "have", "are"
        elif self.are_siblings(old, new):
            who, has, is_ = f"{things} whose {self.role(old)}", "has", "is"
        else:
            return f"{things} whose {self.key(old)} is the {self.key(new)} of {match}"
        if self.is_one_of_several(new):
            return f"{who} {is_} the {self.role(new)} of {match}"
        return f"{who} {has} {match}"

    def _pointing(self, keys: Sequence[End]) -> str:
        """As "books whose author and editor"."""
        if len({each.node for each in keys}) > 1:
            return f"cases where {naming.listed(list(map(self._referent, keys)))}"
        roles = naming.listed(list(map(self.role, keys)))
        return f"{naming.many(self.noun(keys[0].node))} whose {roles}"

    def _cases(self, equalities: Sequence[Equality], match: str, has: str) -> str:
        """One row must match in several ways at once. Its condition is in `match` and in `has`."""
        same, owners, parts = [], [], []
        roles: dict[str, list[str]] = defaultdict(list)
        for old, new in equalities:
            if self.leads(old, new):
                same.append(self._referent(old))
            elif not (self.leads(new, old) or self.are_siblings(old, new)):
                ours = f"the {self.noun(old.node)}’s {self.key(old)}"
                parts.append(f"has {ours} as its {self.key(new)}")
            elif self.is_one_of_several(new):
                roles[self._referent(old)].append(self.role(new))
            else:
                owners.append(self._referent(old))
        parts += [f"has {one} as its {naming.listed(own)}" for one, own in roles.items()]
        if owners:
            parts.insert(0, f"belongs to {naming.both(owners)}")
        if not same:
            return f"cases where at least one {match} {' and '.join(parts)}"
        parts[:0] = [f"is also {each}" for each in same[1:]]
        parts += [has] * bool(has)
        return f"cases where {same[0]} {' and '.join(parts)}"

    def _referent(self, end: End) -> str:
        """The thing that a key stands for."""
        noun = self.noun(end.node)
        return f"the {noun}’s {self.role(end)}" if end.column.target else f"the {noun}"

    def role(self, end: End) -> str:
        return naming.role(end.column, own=self.is_one_of_several(end))

    def is_one_of_several(self, key: End) -> bool:
        """Whether its table has other foreign keys to the same column."""
        return sum(c.target == key.column.target for c in self._tables[key.node].columns) > 1

    def key(self, end: End) -> str:
        return naming.column(self._tables[end.node], end.column) or "name"

    def leads(self, child: End, parent: End) -> bool:
        """Whether one is a foreign key to the other, and that alone finds one row."""
        table = self._tables[parent.node]
        return _target(child) == (table.sql_name, parent.column.sql_name.lower()) and not (
            parent.column.primary_key and sum(each.primary_key for each in table.columns) > 1
        )

    def are_siblings(self, first: End, second: End) -> bool:
        """Whether both lead to one row, which a part of a composite key does not."""
        if not (target := _target(first)) or target != _target(second):
            return False
        keys = {each.target for each in self._tables[first.node].columns if each.target}
        return sum(table == target[0] for table, _ in keys) == 1


def mentions(question: str, noun: str) -> bool:
    last = noun.removesuffix(" record").split()[-1]
    return not {last, naming.many(last)}.isdisjoint(re.findall(r"\w+", question.lower()))


def may_repeat(node: Node, equalities: Sequence[Equality]) -> bool:
    """Whether a row can have several matches in the node, since they leave its key open."""
    key = {each for each in node.table.columns if each.primary_key}
    return not key or not key <= {new.column for _, new in equalities}


def _target(end: End) -> tuple[str, str] | None:
    target = end.column.target
    return (target[0], target[1].lower()) if target else None
