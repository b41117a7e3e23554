"""Compares each Parquet file in a folder with its JSON twin, value by value.

Prints each file's name and number of rows.
"""

import json
import sys
from datetime import datetime
from pathlib import Path

import pyarrow.parquet

# Nested in the JSON files, and JSON text in Parquet.
JSON_COLUMNS = {
    "claimants",
    "contract_cost_params_cpu_insns",
    "contract_cost_params_mem_bytes",
    "data_decoded",
    "details",
    "details_json",
    "key_decoded",
    "topics_decoded",
    "val_decoded",
}


def is_same(cell, value):
    if isinstance(cell, datetime):
        return cell == datetime.fromisoformat(value)
    if isinstance(cell, list):
        return len(cell) == len(value) and all(map(is_same, cell, value))
    if isinstance(cell, float):
        return type(value) in (int, float) and cell == float(value)
    return type(cell) is type(value) and cell == value


def is_json_of(cell, value):
    return value is None if cell is None else json.loads(cell) == value


for path in sorted(Path(sys.argv[1]).glob("*.parquet")):
    table = pyarrow.parquet.read_table(path)
    table.validate(full=True)
    with path.with_suffix(".txt").open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    assert table.num_columns > 0, path
    assert all(row.keys() <= set(table.column_names) for row in rows), path
    for column, cells in table.to_pydict().items():
        matches = is_json_of if column in JSON_COLUMNS else is_same
        for cell, row in zip(cells, rows, strict=True):
            assert matches(cell, row.get(column)), (path, column, cell, row.get(column))
    print(path.name, len(rows))
