"""The recipes in the docs are the toys, which the other tests run."""

from pathlib import Path

import pytest

from tests.support import ROOT


@pytest.mark.parametrize("kind", ["agent", "solver", "rule", "reader", "metric", "page"])
def test_each_recipe_is_its_toy(kind):
    toy = Path(__file__).with_name(f"{kind}.py").read_text("utf-8")
    assert f"```python\n{toy}```" in (ROOT / "docs" / "architecture.md").read_text("utf-8")
