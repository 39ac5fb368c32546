import ast
import re
from unittest import mock

import pytest
import typer

from birdplay.cli.commands import app
from birdplay.options import GOLD, KEYS, SQL_FIELD, TRUST_TESTS, with_controls, with_flags
from tests.support import ROOT, run_birdplay


@pytest.mark.parametrize(
    ("mention", "python", "flag", "control"),
    [
        (GOLD, "`gold=…`", "--gold", "“The file of gold SQL”"),
        (TRUST_TESTS, "`trust_tests=True`", "--trust-tests", "“Trust its test cases”"),
        (KEYS("id"), '`keys="id"`', "--keys id", f"“{KEYS.control}: {KEYS.choices['id']}”"),
        (SQL_FIELD("a b"), '`sql_field="a b"`', "--sql-field 'a b'", f"“{SQL_FIELD.control}: a b”"),
        ('`colour="red"`',) * 4,
    ],
)
def test_each_front_words_an_option_in_its_own_way(mention, python, flag, control):
    message = f"Use {mention}."
    assert message == f"Use {python}."
    assert with_flags(message) == f"Use {flag}."
    assert with_controls(message) == f"Use {control}."


def test_sharing_with_a_class_takes_no_flag(tmp_path):
    with mock.patch("birdplay.cli.serve.serve") as serve:
        assert run_birdplay(tmp_path, "share").returncode == 0
    serve.assert_called_once_with(None, "0.0.0.0", browser=True, share=True)


def flags_of(command):
    own = {flag for each in command.params for flag in each.opts if flag.startswith("--")}
    return own.union(*map(flags_of, getattr(command, "commands", {}).values()))


def test_only_the_command_line_names_its_flags():
    flags = "|".join(flags_of(typer.main.get_command(app)))
    # A flag alone is an argument of another program.
    in_a_sentence = re.compile(rf"\s({flags})(?![\w-])|^({flags})\s")
    found = [
        f"{path.relative_to(ROOT)}:{node.lineno}"
        for folder in ("birdplay", "components", "pages")
        for path in (ROOT / folder).rglob("*.py")
        if "cli" not in path.relative_to(ROOT).parts
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Constant) and in_a_sentence.search(str(node.value))
    ]
    assert found == []
