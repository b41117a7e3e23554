"""Writes the code that steps over XDR and the code that builds its values.

Both follow from the definitions in the stellar-xdr crate: run this after upgrading it.
With --check it only says whether the files are fresh.
"""

import argparse
import hashlib
import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Node = dict[str, Any]
# A number of bytes that may hold anything, or a Rust expression that steps over more.
Step = int | str

ROOT = Path(__file__).resolve().parent.parent
# The parts of a ledger that are built. The rest is only stepped over.
BUILT = [
    "TransactionEnvelope",
    "TransactionResultPair",
    "TransactionMeta",
    "UpgradeEntryMeta",
]
NUMBERS = {
    "int": "b.int()",
    "unsigned_int": "b.int().cast_unsigned()",
    "bool": "b.int() == 1",
    "hyper": "b.hyper()",
    "unsigned_hyper": "b.hyper().cast_unsigned()",
}
WIDTHS = {"int": 4, "unsigned_int": 4, "bool": 4, "hyper": 8, "unsigned_hyper": 8}
# The types that a sieve is shown, besides each string of 32 bytes.
SHOWN = {
    "AlphaNum4": "Asset",
    "AlphaNum12": "Asset",
    "AllowTrustOp": "Implied",
    "LiquidityPoolParameters": "Implied",
    "ContractIDPreimage": "Implied",
}


def words(name: str) -> list[str]:
    return re.findall(r"[A-Z]+[0-9]*(?![a-z])|[A-Z]?[a-z]+[0-9]*", name)


def function_name(name: str) -> str:
    return "_".join(word.lower() for word in words(name))


def camel_case(name: str) -> str:
    return "".join(word.capitalize() for word in words(name))


def type_name(name: str) -> str:
    return f"xdr::{camel_case(name)}"


def field_name(name: str) -> str:
    return "type_" if name == "type" else function_name(name)


def pattern(values: list[int]) -> str:
    runs: list[list[int]] = []
    for value in sorted(values):
        if runs and runs[-1][-1] == value - 1:
            runs[-1].append(value)
        else:
            runs.append([value])
    return " | ".join(
        f"{run[0]}..={run[-1]}" if run[1:] else str(run[0]) for run in runs
    )


def references(node: object) -> Iterator[str]:
    if isinstance(node, dict):
        if node.get("kind") == "ref":
            yield node["name"]
        yield from references(list(node.values()))
    elif isinstance(node, list):
        for child in node:
            yield from references(child)


def calls(steps: list[Step]) -> list[str]:
    """The steps as expressions, with neighbouring runs of free bytes joined."""
    joined: list[Step] = []
    for step in steps:
        if isinstance(step, int) and joined and isinstance(joined[-1], int):
            joined[-1] += step
        else:
            joined.append(step)
    return [f"s.skip({step})" if isinstance(step, int) else step for step in joined]


def expression(steps: list[Step]) -> str:
    parts = calls(steps) or ["Ok(())"]
    return "{ " + "?; ".join(parts) + " }" if parts[1:] else parts[0]


def closure(argument: str, body: str) -> str:
    plain = re.fullmatch(rf"(\w+)\({argument}\)", body)
    return plain[1] if plain else f"|{argument}| {body}"


def function(signature: str, lines: list[str]) -> str:
    body = "".join(f"    {line}\n" for line in lines)
    return f"pub fn {signature} {{\n{body}}}\n"


class Skipper:
    def __init__(self, types: dict[str, Node]) -> None:
        self.types = types
        self.called = ["LedgerCloseMeta"]

    def reachable(self, name: str) -> set[str]:
        found: set[str] = set()
        pending = [name]
        while pending:
            new = set(references(self.types[pending.pop()])) - found
            found |= new
            pending += new
        return found

    def steps(self, node: Node, owner: str, levels: int = 1) -> list[Step]:
        """`levels` is how deep stellar-xdr is within `owner` when it comes to `node`."""
        kind = node["kind"]
        if kind in WIDTHS:
            return [WIDTHS[kind]]
        if kind == "opaque_fixed" and node["size"] % 4 == 0:
            return ["s.key()" if node["size"] == 32 else node["size"]]
        if kind in ("opaque_var", "string"):
            return [f"s.opaque({node.get('max_size', 'u32::MAX')})"]
        if kind == "ref":
            return self.steps_of_named(self.types[node["name"]], owner, levels)
        element = node["element"]
        inner = self.steps(element, owner, levels + 1)
        if kind == "array":
            return inner * int(node["count"])
        each = closure("s", expression(inner))
        if kind == "optional" and element.get("name") == owner:
            return [f"s.boxed::<{type_name(owner)}>({each})"]
        if kind == "optional":
            return [f"s.optional({each})"]
        if kind == "var_array":
            limit = node.get("max_count", "u32::MAX")
            return [f"s.array::<{type_name(element['name'])}>({limit}, {each})"]
        raise ValueError(f"{owner} has a {kind}, which this script does not know")

    def steps_of_named(self, definition: Node, owner: str, levels: int) -> list[Step]:
        name = definition["name"]
        if definition["kind"] == "typedef":
            return self.steps(definition["type"], owner, levels + 1)
        if name not in self.called:
            self.called.append(name)
        over = function_name(name)
        if owner in self.reachable(name):
            return [f"s.nested({levels}, {over})"]
        if name in SHOWN:
            return [f"s.shown(Part::{SHOWN[name]}, {over})"]
        return [f"{over}(s)"]

    def body(self, definition: Node) -> list[str]:
        name = definition["name"]
        if definition["kind"] == "struct":
            fields = definition["fields"]
            parts = calls(
                [step for field in fields for step in self.steps(field["type"], name)]
            )
            return [f"{part}?;" for part in parts[:-1]] + parts[-1:]
        arms: dict[str, list[int]] = {}
        if definition["kind"] == "enum":
            arms["Ok(())"] = [member["value"] for member in definition["members"]]
        for arm in definition.get("arms", []):
            action = expression(self.steps(arm["type"], name) if "type" in arm else [])
            arms.setdefault(action, []).extend(case["value"] for case in arm["cases"])
        lines = [
            f"    {pattern(values)} => {action}," for action, values in arms.items()
        ]
        return ["match s.int()? {", *lines, "    _ => Err(Flaw::Unknown),", "}"]

    def functions(self) -> Iterator[str]:
        # The list grows while it is walked.
        for name in self.called:
            signature = f"{function_name(name)}(s: &mut Skipper) -> Skipped"
            yield function(signature, self.body(self.types[name]))


class Builder:
    def __init__(self, types: dict[str, Node]) -> None:
        self.types = types
        self.called = list(BUILT)

    def value(self, node: Node, owner: str) -> str:
        kind = node["kind"]
        if kind in NUMBERS:
            return NUMBERS[kind]
        if kind == "opaque_fixed":
            return "b.fixed()"
        if kind in ("opaque_var", "string"):
            return "b.opaque()"
        if kind == "ref":
            return self.named_value(self.types[node["name"]], owner)
        inner = self.value(node["element"], owner)
        if kind == "array":
            return f"std::array::from_fn(|_| {inner})"
        if kind == "optional" and node["element"].get("name") == owner:
            inner = f"Box::new({inner})"
        method = {"optional": "optional", "var_array": "list"}[kind]
        return f"b.{method}({closure('b', inner)})"

    def named_value(self, definition: Node, owner: str) -> str:
        name = definition["name"]
        if definition["kind"] != "typedef":
            if name not in self.called:
                self.called.append(name)
            return f"{function_name(name)}(b)"
        inner = self.value(definition["type"], owner)
        # stellar-xdr gives every other alias a type of its own.
        is_number = definition["type"]["kind"] in NUMBERS
        return inner if is_number else f"{type_name(name)}({inner})"

    def variants(self, definition: Node) -> Iterator[tuple[int, str]]:
        """Each number of an enum or a union, with the variant that it stands for."""
        tag = definition.get("discriminant", {}).get("type", {})
        prefix = self.types.get(tag.get("name"), definition).get("member_prefix", "")
        for arm in definition.get("arms") or [{"cases": definition["members"]}]:
            content = ""
            if "type" in arm:
                content = f"({self.value(arm['type'], definition['name'])})"
            for case in arm["cases"]:
                name = case.get("name", f"V{case['value']}").removeprefix(prefix)
                yield case["value"], camel_case(name) + content

    def body(self, definition: Node) -> list[str]:
        name = definition["name"]
        if definition["kind"] == "struct":
            lines = [
                f"    {field_name(field['name'])}: {self.value(field['type'], name)},"
                for field in definition["fields"]
            ]
            return [f"{type_name(name)} {{", *lines, "}"]
        lines = [
            f"    {number} => {type_name(name)}::{variant},"
            for number, variant in self.variants(definition)
        ]
        return ["match b.int() {", *lines, "    _ => unchecked(),", "}"]

    def functions(self) -> Iterator[str]:
        for name in self.called:
            signature = f"{function_name(name)}(b: &mut Builder) -> {type_name(name)}"
            yield function(signature, self.body(self.types[name]))


def read_definitions() -> Node:
    command = [
        "cargo",
        "metadata",
        "--locked",
        "--format-version=1",
        "--filter-platform=host-tuple",
    ]
    packages = json.loads(subprocess.check_output(command, cwd=ROOT))["packages"]
    (manifest,) = (p["manifest_path"] for p in packages if p["name"] == "stellar-xdr")
    definitions: Node = json.loads(
        Path(manifest)
        .with_name("xdr-definitions-json")
        .joinpath("xdr.json")
        .read_bytes()
    )
    return definitions


def generate(xdr: Node) -> dict[str, str]:
    """The text of each module's `generated.rs`."""
    types = {definition["name"]: definition for definition in xdr["definitions"]}
    hashes = "".join(sorted(file["sha256"] for file in xdr["files"]))
    header = (
        "//! Written by `scripts/generate_readers.py`: one function for each XDR type in a ledger.\n\n"
        "use stellar_xdr as xdr;\n"
    )
    digest = (
        "/// The SHA-256 of the definitions' sorted hashes.\n"
        "#[cfg(test)]\n"
        f'pub const DEFINITIONS: &str = "{hashlib.sha256(hashes.encode()).hexdigest()}";\n'
    )
    skip = ["use super::{Flaw, Part, Skipped, Skipper};\n", digest]
    skip += Skipper(types).functions()
    build = ["use super::{Builder, unchecked};\n", *Builder(types).functions()]
    return {"skip": "\n".join([header, *skip]), "build": "\n".join([header, *build])}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if a file is stale")
    check = parser.parse_args().check
    for module, text in generate(read_definitions()).items():
        path = ROOT / "src/ledger" / module / "generated.rs"
        if not check:
            path.write_text(text)
        elif path.read_text() != text:
            sys.exit(f"{path} is stale: run python3 scripts/generate_readers.py")


if __name__ == "__main__":
    main()
