"""A tree as a JSON file, and the recorded ones that come with birdplay."""

import json
from functools import cache
from pathlib import Path

from birdplay.errors import FileError
from birdplay.solvers.alpha_sql.tree import Tree
from birdplay.tasks.textfiles import read_records, validate

_FIELDS = Tree.model_fields


def read_tree(path: Path) -> Tree:
    records = list(read_records(path))
    if len(records) != 1 or records[0][1].get("format") != _FIELDS["format"].default:
        raise FileError(path, "this is not one search tree, as birdplay exports them.")
    line, record = records[0]
    if isinstance(version := record.get("version"), int) and version > _FIELDS["version"].default:
        raise FileError(path, "a newer birdplay wrote this tree. Upgrade to open it.")
    return validate(Tree, record, path, line)


def as_json(tree: Tree) -> bytes:
    """Each node gets its visits and value, for other readers. An import counts them anew."""
    record = tree.model_dump(mode="json", exclude={"session", "run"})
    for node, score in zip(record["nodes"], tree.scores(), strict=True):
        node.update(score._asdict())
    return json.dumps(record, ensure_ascii=False, indent=1).encode() + b"\n"


@cache
def examples() -> dict[str, Tree]:
    paths = sorted(Path(__file__).with_name("examples").glob("*.json"))
    trees = (Tree.model_validate_json(path.read_bytes()) for path in paths)
    return {tree.id: tree for tree in trees}
