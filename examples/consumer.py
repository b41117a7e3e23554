"""Prints one table's rows a whole ledger at a time, as a line of JSON for each ledger.

    pip install 'confluent-kafka[avro,schemaregistry]'
    python examples/consumer.py token_transfer

A ledger's rows are spread over partitions, and arrive in any order. Its record in `commits` counts
them, so the ledger is complete when that many have come. A snapshot's rows belong to no ledger's
count, and are left out. A row that is replayed for a watchlist comes after its ledger, and gets a
line of its own. Each record is read with the schema that it was written with, so any revision will
do. The defaults fit docker-compose.yml.
"""

import argparse
import json
import sys
import uuid
from collections import defaultdict, deque
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from confluent_kafka import Consumer, KafkaException
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.serialization import MessageField, SerializationContext

Row = dict[str, Any]
# A row with its topic, and whether a replay wrote it.
Record = tuple[str, Row, bool]


def read(brokers: str, registry: str, topics: list[str]) -> Iterator[Record]:
    """Yields each row of a ledger, from the beginning and without end."""
    deserialize = AvroDeserializer(
        SchemaRegistryClient({"url": registry}),
        conf={"subject.name.strategy.type": "TOPIC"},
    )
    consumer = Consumer(
        {
            "bootstrap.servers": brokers,
            "group.id": f"example-{uuid.uuid4()}",
            "enable.auto.commit": False,
            "auto.offset.reset": "earliest",
            "isolation.level": "read_committed",
        }
    )
    consumer.subscribe(topics)
    try:
        while True:
            message = consumer.poll(1.0)
            if message is None:
                continue
            if message.error():
                raise KafkaException(message.error())
            headers = message.headers() or []
            if ("ledgertap.reason", b"snapshot") in headers:
                continue
            topic = str(message.topic())
            row = deserialize(
                message.value(), SerializationContext(topic, MessageField.VALUE)
            )
            # A tombstone has no value, and is not counted.
            if isinstance(row, dict):
                yield topic, row, ("ledgertap.reason", b"replay") in headers
    finally:
        consumer.close()


def whole_ledgers(
    records: Iterator[Record], table: str
) -> Iterator[tuple[int, list[Row]]]:
    """Yields each ledger's number and rows, in order. The table must have one writing pipeline."""
    commits: deque[Row] = deque()
    rows: defaultdict[int, list[Row]] = defaultdict(list)
    for topic, row, is_replayed in records:
        is_commit = topic.endswith(".commits")
        if is_replayed:
            if not is_commit:
                yield row["ledger_sequence"], [row]
        elif not is_commit:
            rows[row["ledger_sequence"]].append(row)
        elif row["undone"]:
            sys.exit(f"ledger {row['ledger_sequence']} was undone: see docs/undo.md")
        elif table in row["row_counts"]:
            commits.append(row)
        while (
            commits
            and len(rows[commits[0]["ledger_sequence"]])
            == commits[0]["row_counts"][table]
        ):
            ledger = commits.popleft()["ledger_sequence"]
            yield (
                ledger,
                sorted(rows.pop(ledger), key=lambda row: row.get("position", 0)),
            )


def as_text(value: object) -> str:
    """JSON has no bytes, exact decimals or times."""
    if isinstance(value, bytes):
        return value.hex()
    return f"{value:f}" if isinstance(value, Decimal) else str(value)


def main() -> None:
    parser = argparse.ArgumentParser(
        description="Prints a table, a whole ledger at a time."
    )
    parser.add_argument("table")
    parser.add_argument("--brokers", default="127.0.0.1:9092")
    parser.add_argument("--schema-registry", default="http://127.0.0.1:8081")
    parser.add_argument("--topic-prefix", default="stellar.sample")
    parser.add_argument("--end-ledger", type=int, help="stop after this ledger")
    args = parser.parse_args()

    topics = [f"{args.topic_prefix}.{name}" for name in (args.table, "commits")]
    for ledger, rows in whole_ledgers(
        read(args.brokers, args.schema_registry, topics), args.table
    ):
        print(json.dumps({"ledger": ledger, "rows": rows}, default=as_text), flush=True)
        if ledger == args.end_ledger:
            break


if __name__ == "__main__":
    main()
