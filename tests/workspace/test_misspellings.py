import pytest

from birdplay import InputError
from tests.support import write_jsonl


def test_a_misspelt_way_to_match_predictions_is_refused(workspace, tmp_path):
    file = write_jsonl(tmp_path / "p.jsonl", [{"instance_id": "cafe_2", "pred_sqls": ["SELECT 1"]}])
    with pytest.raises(InputError, match="must be id or position, not ids"):
        workspace.grade("demo", file, keys="ids")


def test_a_misspelt_setting_of_a_search_gets_the_nearest_name(workspace):
    with pytest.raises(InputError, match="Did you mean rollouts"):
        workspace.search("demo", "cafe_1", rolouts=2)


def test_a_misspelt_script_is_not_only_taken_for_a_model(workspace):
    with pytest.raises(InputError, match="Did you mean scripted"):
        workspace.start_session("demo", "cafe_1", agent="search:scriptd")
