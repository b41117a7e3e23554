"""Runs the views of `schema duckdb`, compares them with the embedded store, and answers queries.

Usage: query_duckdb.py VIEWS STORE_FOLDER [QUERY…]

STORE_FOLDER has what `kv scan` printed, in one file for each table. Prints one line of JSON: the number of rows in each
`_current` view that was compared, and the rows of each query, with decimals as text.
"""

import base64
import json
import re
import sys
from pathlib import Path
from typing import Any

import duckdb
from compare_topics import is_same, parse


def key_of(row: dict[str, Any], names: list[str]) -> tuple[Any, ...]:
    values = (row[name] for name in names)
    return tuple(
        base64.b64encode(value).decode() if isinstance(value, bytes) else value
        for value in values
    )


def compare(database: duckdb.DuckDBPyConnection, views: str, scan: Path) -> int:
    found = re.search(
        rf"MACRO {scan.name}_at.*?PARTITION BY (.*?) ORDER", views, re.DOTALL
    )
    assert found, scan.name
    names = re.findall(r"\w+", found[1])
    lines = scan.read_text(encoding="utf-8").split("\n")
    rows = [parse(line) for line in lines if line]
    stored = {key_of(row, names): row for row in rows}
    cells = database.sql(f"FROM {scan.name}_current").to_arrow_table().to_pylist()
    assert len(cells) == len(rows) == len(stored), (scan.name, len(cells), len(rows))
    for cell in cells:
        row = stored.pop(key_of(cell, names))
        assert is_same(cell, row), (scan.name, cell, row)
    return len(cells)


def main() -> None:
    database = duckdb.connect(config={"autoinstall_known_extensions": False})
    views = Path(sys.argv[1]).read_text(encoding="utf-8")
    database.execute(views)
    scans = Path(sys.argv[2]).iterdir()
    counts = {scan.name: compare(database, views, scan) for scan in scans}
    answers = [database.sql(query).fetchall() for query in sys.argv[3:]]
    report = {"rows": counts, "answers": answers}
    print(json.dumps(report, default=lambda number: format(number, "f")))


main()
