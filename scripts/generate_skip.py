"""Writes src/ledger/skip/generated.rs from the XDR definitions in the stellar-xdr crate.

Run it after upgrading that crate. With --check it only says whether the file is fresh.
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
OUTPUT = ROOT / "src/ledger/skip/generated.rs"
START = "LedgerCloseMeta"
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


def type_name(name: str) -> str:
    return "xdr::" + "".join(word.capitalize() for word in words(name))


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


def closure(steps: list[Step]) -> str:
    body = expression(steps)
    plain = re.fullmatch(r"(\w+)\(s\)", body)
    return plain[1] if plain else f"|s| {body}"


class Generator:
    def __init__(self, definitions: list[Node]) -> None:
        self.types = {definition["name"]: definition for definition in definitions}
        self.called = [START]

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
        if kind == "optional" and element.get("name") == owner:
            return [f"s.boxed::<{type_name(owner)}>({closure(inner)})"]
        if kind == "optional":
            return [f"s.optional({closure(inner)})"]
        if kind == "var_array":
            limit = node.get("max_count", "u32::MAX")
            return [
                f"s.array::<{type_name(element['name'])}>({limit}, {closure(inner)})"
            ]
        raise ValueError(f"{owner} has a {kind}, which this script does not know")

    def steps_of_named(self, definition: Node, owner: str, levels: int) -> list[Step]:
        name = definition["name"]
        if definition["kind"] == "typedef":
            return self.steps(definition["type"], owner, levels + 1)
        if name not in self.called:
            self.called.append(name)
        function = function_name(name)
        if owner in self.reachable(name):
            return [f"s.nested({levels}, {function})"]
        if name in SHOWN:
            return [f"s.shown(Part::{SHOWN[name]}, {function})"]
        return [f"{function}(s)"]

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
            body = "".join(f"    {line}\n" for line in self.body(self.types[name]))
            yield f"pub fn {function_name(name)}(s: &mut Skipper) -> Skipped {{\n{body}}}\n"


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


def generate(xdr: Node) -> str:
    hashes = "".join(sorted(file["sha256"] for file in xdr["files"]))
    header = (
        "//! Written by `scripts/generate_skip.py`: one function for each XDR type in a ledger.\n\n"
        "use stellar_xdr as xdr;\n\n"
        "use super::{Flaw, Part, Skipped, Skipper};\n\n"
        "/// The SHA-256 of the definitions' sorted hashes.\n"
        "#[cfg(test)]\n"
        f'pub const DEFINITIONS: &str = "{hashlib.sha256(hashes.encode()).hexdigest()}";\n'
    )
    return "\n".join([header, *Generator(xdr["definitions"]).functions()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--check", action="store_true", help="fail if the file is stale"
    )
    check = parser.parse_args().check
    text = generate(read_definitions())
    if not check:
        OUTPUT.write_text(text)
    elif OUTPUT.read_text() != text:
        sys.exit(f"{OUTPUT} is stale: run python3 scripts/generate_skip.py")


if __name__ == "__main__":
    main()
