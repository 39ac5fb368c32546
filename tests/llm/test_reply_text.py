import json
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from birdplay.llm.reply_text import find_sql, split_reasoning
from tests.model_server import says
from tests.support import task

CASES = tomllib.loads((Path(__file__).parent / "replies.toml").read_text("utf-8"))
MARKS = ["<think>", "</think>", "[THINK]", "[/THINK]", "```", "```sql\n", "<sql>", "</sql>"]


@pytest.mark.parametrize("case", CASES.values(), ids=CASES.keys())
def test_the_sql_of_a_reply(case):
    assert find_sql(case["reply"]).sql == case.get("sql", case["reply"])


@given(st.lists(st.sampled_from([*MARKS, "''", '"', "\n", "--", " a"])))
def test_no_literal_changes_plain_sql(parts):
    sql = f"SELECT '{''.join(parts)}' AS said"
    assert find_sql(sql).sql == find_sql(f"<think>SELECT 0</think>\n{sql}").sql == sql


def test_a_tag_in_an_action_is_no_reasoning():
    action = json.dumps({"tool": "submit_sql", "args": {"sql": 'SELECT "a" </think>'}})
    assert split_reasoning(f"[THINK]Hm.[/THINK]{action}") == ("Hm.", action)


@pytest.mark.parametrize(("agent", "mode"), [("model:m", "a"), ("one-shot:m", "single")])
def test_a_player_submits_the_answer_and_not_its_reasoning(
    workspace, add_sqlite, model_server, agent, mode
):
    def answer(sql):
        fenced = f"```sql\n{sql}\n```"
        action = json.dumps({"tool": "submit_sql", "args": {"sql": fenced}})
        return action if mode == "a" else fenced

    wrong, right = answer("SELECT 0"), answer("SELECT name FROM items")
    model_server.will(says(f"<reasoning>{wrong}</reasoning>{right}\n[THINK]{wrong}"))
    assert workspace.run(add_sqlite(task()), agent=agent, mode=mode).summary["official"] == 1
