"""The table in a Parquet file, which states its own types."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from birdplay.db.catalog import literal, quoted
from birdplay.importing.sheets.grid import Grid, too_large
from birdplay.importing.sheets.spelling import SPACES, trimmed
from birdplay.settings import MAX_TABLE_BYTES

_TYPES = {
    r".*[\])](?<!\d\))|JSON|(STRUCT|MAP|UNION).*": "jsonb",
    r"U?(TINY|SMALL)INT|U?INTEGER|BIGINT": "bigint",
    r"UBIGINT|U?HUGEINT|FLOAT|DOUBLE|DECIMAL.*": "numeric",
    "TIMESTAMP WITH TIME ZONE": "timestamptz",
    r"TIMESTAMP\w*": "timestamp",
    r"TIME(_NS)?": "time",
    "BLOB": "bytea",
    **{name.upper(): name for name in ("boolean", "date", "interval", "uuid")},
}
_CELLS = {
    "jsonb": "to_json({})::text",
    "bytea": "'\\x' || hex({})",
    "numeric": "nullif(nullif({}::text, 'nan'), '-nan')",
    "text": "replace({}::text, chr(0), '⟨00⟩')",
}


@dataclass
class Parquet(Grid):
    def find_table(self, path: Path) -> None:
        file = literal(str(shutil.copyfile(path, self.engine.place())))
        source = f"read_parquet({file}, hive_partitioning = false)"
        described = self.run(f"SELECT column_name, column_type FROM (DESCRIBE FROM {source})")
        self.origin.require_narrow(len(described))
        sizes = "greatest(sum(total_uncompressed_size), 2 * sum(num_values))"
        if (self.run(f"SELECT {sizes} FROM parquet_metadata({file})")[0][0] or 0) > MAX_TABLE_BYTES:
            raise too_large(path)
        cells = []
        for place, (name, kind) in enumerate(described):
            type_ = next((t for known, t in _TYPES.items() if re.fullmatch(known, kind)), "text")
            self.headers.append(name)
            self.types[place] = type_
            cells.append(f"{_CELLS.get(type_, '{}::text').format(quoted(name))} AS c{place}")
        self.with_points = {place for place, type_ in self.types.items() if type_ == "numeric"}
        self.relation = f"(SELECT {', '.join(cells)} FROM {source})"

    def line_of(self, column: int, cell: str | None, skip: int = 0) -> int | None:
        wanted = literal((cell or "").strip(SPACES))
        found = self.select(
            ["row_number() OVER () AS place"],
            f"QUALIFY coalesce({trimmed(f'c{column}')}, '') = {wanted} LIMIT 1 OFFSET {skip}",
        )
        return int(found[0][0]) if found else None
