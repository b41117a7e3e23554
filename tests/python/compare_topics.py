"""Compares the output of `export_parquet` with the topics, by pyarrow and by DuckDB.

Usage: compare_topics.py PARQUET_FOLDER TOPICS_FOLDER

TOPICS_FOLDER has one file for each table, with its topic's JSON rows in order. Prints one line of JSON: each table's
number of rows, and how many sums were compared. Evictions are tombstones in a topic, so their rows are left out.
"""

import base64
import json
import sys
from datetime import datetime
from decimal import Decimal, getcontext
from pathlib import Path
from typing import Any

import duckdb
import pyarrow.parquet

getcontext().prec = 60
EVICTED = 5


def parse(text: str) -> Any:
    return json.loads(text, parse_float=Decimal)


def is_same(cell: Any, value: Any) -> bool:
    if isinstance(cell, datetime):
        return cell == datetime.fromisoformat(value)
    if isinstance(cell, bytes):
        return cell == base64.b64decode(value)
    if isinstance(cell, list):
        return len(cell) == len(value) and all(map(is_same, cell, value))
    if isinstance(cell, dict):
        return list(cell) == list(value) and all(
            is_same(cell[name], value[name]) for name in cell
        )
    if isinstance(cell, float):
        return cell == float(value)
    if isinstance(cell, str) and cell != value:
        # Nested in the topic's JSON, and JSON text in Parquet.
        return bool(parse(cell) == value)
    return bool(cell == value)


def compare_rows(folder: Path, rows: list[dict[str, Any]]) -> None:
    files = sorted(folder.iterdir(), key=lambda file: int(file.name.split("-")[0]))
    cells = [
        row for file in files for row in pyarrow.parquet.read_table(file).to_pylist()
    ]
    assert pyarrow.parquet.read_table(folder).num_rows == len(cells), folder
    cells = [row for row in cells if row.get("ledger_entry_change") != EVICTED]
    for cell, row in zip(cells, rows, strict=True):
        assert is_same(cell, row), (folder, cell, row)
    for file in files:
        metadata = pyarrow.parquet.read_metadata(file)
        ledger = metadata.schema.names.index("ledger_sequence")
        for group in map(metadata.row_group, range(metadata.num_row_groups)):
            assert group.column(ledger).compression == "ZSTD", file
            assert group.column(ledger).statistics.has_min_max, file


def compare_sums(
    database: duckdb.DuckDBPyConnection, folder: Path, rows: list[dict[str, Any]]
) -> int:
    table = database.read_parquet(str(folder / "*"))
    decimals = [
        name
        for name, kind in zip(table.columns, table.types, strict=True)
        if kind.id == "decimal"
    ]
    for name in decimals:
        expected = sum(Decimal(row[name] or 0) for row in rows)
        assert table.aggregate(f'coalesce(sum("{name}"), 0)').fetchall() == [
            (expected,)
        ], (folder, name)
    return len(decimals)


def main() -> None:
    database = duckdb.connect(config={"autoinstall_known_extensions": False})
    counts = {}
    sums = 0
    for topic in Path(sys.argv[2]).iterdir():
        rows = [
            parse(line)
            for line in topic.read_text(encoding="utf-8").split("\n")
            if line
        ]
        compare_rows(Path(sys.argv[1]) / topic.name, rows)
        sums += compare_sums(database, Path(sys.argv[1]) / topic.name, rows)
        counts[topic.name] = len(rows)
    print(json.dumps({"rows": counts, "sums": sums}))


if __name__ == "__main__":
    main()
