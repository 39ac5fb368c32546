"""Python before 3.11.5, which Debian 12 has, lets `(?:ab?c)*+` keep part of a failed repeat.

That is CPython's issue 106052. An atomic group, as in `(?>ab?c)*+`, is right in every version.
"""

import ast
import re
from contextlib import suppress
from re import _parser

import pytest

from tests.support import ROOT

POSSESSIVE = re.compile(r"\)(?:[*+?]|\{[\d,]+\})\+")


def text_of(node):
    if isinstance(node, ast.JoinedStr):
        return "".join(
            each.value if isinstance(each, ast.Constant) else "11" for each in node.values
        )
    value = node.value if isinstance(node, ast.Constant) else ""
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)


def is_misread(part):
    match part:
        case (_parser.POSSESSIVE_REPEAT, (_, _, body)) if body.getwidth() != (1, 1):
            return [operation for operation, _ in body] != [_parser.ATOMIC_GROUP]
        case tuple() | list() | _parser.SubPattern():
            return any(map(is_misread, part))
    return False


def misread_in(source):
    found = set()
    for node in ast.walk(ast.parse(source)) if re.search(r"[*+?}]\+", source) else ():
        with suppress(re.error):  # A piece of an f-string is no pattern by itself.
            if POSSESSIVE.search(text := text_of(node)) and is_misread(_parser.parse(text)):
                found.add(node.lineno)
    return sorted(found)


@pytest.mark.parametrize(
    ("source", "lines"),
    [
        ('r"x|(?:ab?c)*+"', [1]),
        ('rb"(ab|c)++"', [1]),
        ('rf"((?:{name} *){{1,{most}}}+)"', [1]),
        ('r"(?>ab?c)*+[ab]++"', []),
    ],
)
def test_the_check_finds_such_a_repeat(source, lines):
    assert misread_in(source) == lines


def test_no_pattern_is_misread_by_an_early_python():
    files = [
        path for folder in ("birdplay", "components") for path in (ROOT / folder).rglob("*.py")
    ]
    found = {path: misread_in(path.read_text("utf-8")) for path in files}
    assert not {path: lines for path, lines in found.items() if lines}
