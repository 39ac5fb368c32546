"""Say in plain words what a piece of SQL computes."""

import contextlib
import re
from collections.abc import Iterable, Mapping

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from birdplay.players.users.scripted.columns import Columns

_INFIX: dict[type[exp.Expr], str] = {
    exp.Add: "plus", exp.Sub: "minus", exp.Mul: "times", exp.Div: "divided by",
    exp.Mod: "modulo", exp.Pow: "to the power of", exp.And: "and", exp.Or: "or",
    exp.EQ: "is", exp.NEQ: "is not", exp.GT: "is more than", exp.GTE: "is at least",
    exp.LT: "is less than", exp.LTE: "is at most",
    exp.DPipe: "followed by", exp.NullSafeNEQ: "differs from",
}  # fmt: skip
_OF_DATES: dict[type[exp.Expr], str] = {
    exp.GT: "is after", exp.GTE: "is on or after", exp.LT: "is before", exp.LTE: "is on or before",
}  # fmt: skip
_PREFIX: dict[type[exp.Expr], str] = {
    exp.Avg: "the average of", exp.Sum: "the total of", exp.Min: "the lowest",
    exp.Max: "the highest", exp.Abs: "the absolute value of", exp.Sqrt: "the square root of",
    exp.Stddev: "the standard deviation of", exp.Neg: "minus", exp.Ln: "the natural log of",
    exp.Exists: "there is", exp.ArrayAgg: "a list of", exp.GroupConcat: "a list of",
}  # fmt: skip
_UNSPOKEN = (
    exp.Alias, exp.Cast, exp.Lower, exp.Upper, exp.Trim, exp.Where, exp.Having, exp.Subquery,
    exp.Nullif, exp.Order,
)  # fmt: skip
_JSON = (exp.JSONExtract, exp.JSONExtractScalar, exp.JSONBExtract, exp.JSONBExtractScalar)
_KEYWORDS = {
    word.lower() for word in sqlglot.Dialect.get_or_raise("postgres").tokenizer_class.KEYWORDS
}


def parse(sql: str) -> exp.Expr | None:
    for dialect in ("postgres", "sqlite"):
        with contextlib.suppress(SqlglotError, RecursionError):
            tree = sqlglot.parse_one(sql, read=dialect)
            return None if isinstance(tree, exp.Command) else tree
    return None


def parse_snippet(snippet: str) -> exp.Expr | None:
    """A snippet is any stretch of a statement, so it is tried in each place that it could fit."""
    text = re.sub(r"^\s*(?:\w+\s*:=|(?:and|or|on|when)\b)", "", snippet, flags=re.IGNORECASE)
    text = text.strip().rstrip(",;")
    frames = ("{}", "SELECT {}", "SELECT * {}", "SELECT * FROM t {}", "UPDATE t {}", "{})")
    for candidate in (text, re.sub(r"(?i)\s+as\s+[\w ]+$", "", text)):
        for frame in frames:
            if candidate and (tree := parse(frame.format(candidate))):
                return tree
    return None


def listed(items: Iterable[str], last: str = "and") -> str:
    *most, final = list(items) or [""]
    return f"{', '.join(most)} {last} {final}" if most else final


def resolved(key: exp.Expr, selected: list[exp.Expr]) -> exp.Expr:
    """What a key of ORDER BY or GROUP BY stands for, since it may be a column's position."""
    if isinstance(key, exp.Literal) and key.is_int and 0 < int(key.name) <= len(selected):
        return selected[int(key.name) - 1]
    return key


def _alias_of(column: exp.Column) -> exp.Alias | None:
    aliases = column.root().find_all(exp.Alias)
    return next((each for each in aliases if each.alias == column.name), None)


def json_path(node: exp.Expr) -> str:
    """`ppa #>> '{tariff,energy}'` is `ppa.tariff.energy`. Blank for anything else."""
    if not isinstance(node, _JSON):
        return ""
    keys = re.findall(r"\w+", node.expression.sql("postgres"))
    return ".".join([json_path(node.this) or node.this.name, *keys]).lower()


def shape(sql: exp.Expr | str) -> str:
    """SQL as it can be compared: without spaces, quotes, or the tables before its columns."""
    text = sql if isinstance(sql, str) else sql.sql("postgres", comments=False)
    return re.sub(r'\s|"|\b[a-z_]\w*\.(?=[a-z_"])', "", text.lower())


class Speaker:
    def __init__(self, columns: Columns, secrets: Mapping[str, str] | None = None) -> None:
        """`secrets` gives the term for each snippet that an output's label must not explain."""
        self._columns = columns
        self._secrets = {
            shape(parse_snippet(sql) or sql): term for sql, term in (secrets or {}).items()
        }
        self.name = columns.label

    def gist(self, snippet: str) -> str:
        """For SQL that cannot be parsed: only the things that it names."""
        found = re.findall(r"'[^']*'|\b\d+(?:\.\d+)?\b|\b[^\W\d]\w+\b(?![.(])", snippet)
        things = [
            self.name(each) if each[0].isalpha() else each
            for each in found
            if each.lower() not in _KEYWORDS
        ]
        return listed(list(dict.fromkeys(things))[:12])

    def say(self, node: exp.Expr | None) -> str:
        if node is None:
            return ""
        if type(node) in _INFIX:
            is_date = re.fullmatch(r"\d{4}-\d\d-\d\d.*", self.say(node.expression))
            verb = (_OF_DATES if is_date else {}).get(type(node), _INFIX[type(node)])
            return f"{self.say(node.this)} {verb} {self.say(node.expression)}"
        if type(node) in _PREFIX:
            return f"{_PREFIX[type(node)]} {self.say(node.this)}".replace(
                "minus ", "-", node.is_number
            )
        if path := json_path(node):
            column = self._columns.find(path)
            return column.label if column else self.name(path)
        if isinstance(node, _UNSPOKEN):
            return self.say(node.this)
        return self._value(node) or self._condition(node) or self._function(node)

    def sorting(self, order: exp.Order, selected: list[exp.Expr]) -> str:
        keys = []
        for ordered in order.expressions:
            key = resolved(ordered.this, selected)
            ends = ("A to Z", "Z to A") if self.is_text(key) else ("lowest first", "highest first")
            keys.append(f"{self.label(key)} ({ends[bool(ordered.args.get('desc'))]})")
        return ", then by ".join(keys)

    def is_text(self, node: exp.Expr) -> bool:
        column = self._columns.find(node.unalias().name)
        return bool(column and re.match("text|.*char", column.type))

    def label(self, node: exp.Expr) -> str:
        """What an output column is called, which need not give away how it is computed."""
        if term := self.term_for(node):
            return term
        if isinstance(node, exp.Alias) and not isinstance(node.this, exp.Column):
            return self.name(node.alias)
        return self.say(node)

    def term_for(self, node: exp.Expr) -> str | None:
        """The user's own term, if the value is its snippet, rounded, scaled or not."""
        if not self._secrets:
            return None
        if isinstance(node, exp.Column) and (source := _alias_of(node)):
            node = source
        while True:
            if term := self._secrets.get(shape(node)):
                return f"“{term}”"
            if isinstance(node, exp.Mul) and node.this.is_number:
                node = node.expression
            elif isinstance(node, exp.Alias | exp.Round | exp.Cast | exp.Paren):
                node = node.this
            else:
                return None

    def _value(self, node: exp.Expr) -> str | None:
        match node:
            case exp.Star():
                return "everything"
            case exp.Column() | exp.Identifier() | exp.Table() | exp.Var() | exp.JSONPathKey():
                return "everything" if node.is_star else self.name(node.name)
            case exp.Literal():
                is_text = node.is_string and not re.match(r"\d{4}-\d\d", node.name)
                return f"“{node.name}”" if is_text else node.name
            case exp.Null():
                return "blank"
            case exp.Boolean():
                return "true" if node.this else "false"
            case exp.Paren():
                return f"({self.say(node.this)})"
            case exp.Interval():
                return f"{node.this.name} {node.text('unit').lower()}".strip()
            case exp.Distinct():
                return f"different {self._each(node.expressions)}"
            case exp.Substring() if "0-9" in node.sql():
                return f"the number in the {self.say(node.this)}"
            case exp.SplitPart():
                return f"one part of the {self.say(node.this)}"
            case exp.Select():
                where = node.args.get("where")
                return self._each(node.expressions) + (
                    f" for which {self.say(where)}" if where else ""
                )
        return None

    def _condition(self, node: exp.Expr) -> str | None:
        negated = isinstance(node, exp.Not)
        inner = node.this if negated else node
        verb = "is not" if negated or inner.args.get("negate") else "is"
        match inner:
            case exp.Is():
                return f"{self.say(inner.this)} {verb} {self.say(inner.expression)}"
            case exp.Like() | exp.ILike():
                holds = "has" if verb == "is" else "does not have"
                text = self.say(inner.expression).replace("%", "")
                return f"{self.say(inner.this)} {holds} {text} in it"
            case exp.RegexpLike() | exp.RegexpILike():
                return f"{self.say(inner.this)} {verb} written in its proper form"
            case exp.In():
                choices = inner.expressions or [inner.args.get("query")]
                return (
                    f"{self.say(inner.this)} {verb} one of {listed(map(self.say, choices), 'or')}"
                )
            case exp.Between():
                low, high = self.say(inner.args["low"]), self.say(inner.args["high"])
                return f"{self.say(inner.this)} {verb} from {low} to {high}, inclusive"
        return f"it is not so that {self.say(inner)}" if negated else None

    def _function(self, node: exp.Expr) -> str:
        match node:
            case exp.Count():
                everything = isinstance(node.this, exp.Star)
                return "the count" if everything else f"the number of {self.say(node.this)}"
            case exp.Round():
                places = self.say(node.args.get("decimals")) or "0"
                return f"{self.say(node.this)}, to {places} decimal places"
            case exp.Coalesce():
                return f"{self.say(node.this)} (or {self._each(node.expressions)} if that is blank)"
            case exp.Greatest() | exp.Least():
                which = "larger" if isinstance(node, exp.Greatest) else "smaller"
                return f"the {which} of {self._each(node.iter_expressions())}"
            case exp.Filter():
                return f"{self.say(node.this)} for which {self.say(node.expression)}"
            case exp.Extract():
                return f"the {self.say(node.this)} of {self.say(node.expression)}"
            case exp.Case():
                subject = f"{self.say(node.this)} is " if node.this else ""
                branches = [
                    f"{self.say(each.args['true'])} if {subject}{self.say(each.this)}"
                    for each in node.args["ifs"]
                ]
                otherwise = self.say(node.args.get("default")) or "blank"
                return f"({', '.join(branches)}, otherwise {otherwise})"
            case exp.Window():
                parts = [self.say(node.this)]
                if partition := node.args.get("partition_by"):
                    parts.append(f"within each {self._each(partition)}")
                if order := node.args.get("order"):
                    parts.append(f"going by {self.sorting(order, [])}")
                return " ".join(parts)
            case exp.WithinGroup() if self.say(node.this.this) == "0.5":
                return f"the median of {self._each(node.expression.expressions)}"
        arguments = self._each(node.iter_expressions())
        if not isinstance(node, exp.Func):
            return arguments
        name = self.name(node.name if isinstance(node, exp.Anonymous) else node.sql_name().lower())
        return f"the {name} of {arguments}" if arguments else f"the {name}"

    def _each(self, nodes: Iterable[exp.Expr]) -> str:
        return listed(filter(None, map(self.say, nodes)))
