"""Prints the rows of an Iceberg table in a folder, as lines of JSON with decimals and times as text."""

import json
import sys
from datetime import datetime
from decimal import Decimal
from pathlib import Path

from pyiceberg.table import StaticTable


def as_text(value: Decimal | datetime | bytes) -> str:
    if isinstance(value, Decimal):
        return f"{value:f}"
    if isinstance(value, datetime):
        return value.isoformat(timespec="milliseconds") + "Z"
    return value.hex()


metadata = Path(sys.argv[1]) / "metadata"
version = (metadata / "version-hint.text").read_text()
table = StaticTable.from_metadata(str(metadata / f"v{version}.metadata.json"))
for row in table.scan().to_arrow().to_pylist():
    print(json.dumps(row, default=as_text))
