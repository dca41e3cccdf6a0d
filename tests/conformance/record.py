#!/usr/bin/env python3
"""Records what TensorFlow does with the cases of tables/AREA.txt, in tables/AREA.jsonl. See README.md."""
import argparse
import ast
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import recording
import sample_files
from recording import Case, Detail

TABLES = Path(__file__).resolve().parent / "tables"


def entries(table: Path) -> Iterator[tuple[int, list[str]]]:
    """Each line, or block of lines between braces, with the number of its first line."""
    lines = enumerate(table.read_text().splitlines(), 1)
    for number, line in lines:
        if line == "{":
            yield number, list(itertools.takewhile(lambda text: text != "}", (text for _, text in lines)))
        elif line.strip() and not line.startswith("#"):
            yield number, [line]


def with_definitions(script: str, definitions: dict[str, str]) -> str:
    for name, value in reversed(definitions.items()):
        if re.search(rf"(?<![\w.]){name}\b", script):
            script = f"{name} = {value}\n{script}"
    return script


def mapped(inputs: str, expression: str, definitions: dict[str, str]) -> Iterator[tuple[str, str]]:
    """The pipelines that evaluate the expression in a mapped function, each with the name of its variant."""
    values: dict[str, str] = {}
    stated: dict[str, str] = {}
    for statement in ast.parse(inputs).body:
        if isinstance(statement, ast.AnnAssign):
            name = ast.unparse(statement.target)
            stated[name] = ast.unparse(statement.annotation)
        else:
            name = ast.unparse(statement.targets[0])
        values[name] = ast.get_source_segment(inputs, statement.value) or ""
    if not values:
        yield "", f"ds = tf.data.Dataset.range(1)\nds = ds.map(lambda _: {expression})"
        return
    dense = [name for name, value in values.items()
             if not re.search(r"(?i)ragged|sparse|strings\.split", with_definitions(value, definitions))]
    variants: dict[str, dict[str, str]] = {"": stated}
    if dense and not stated:
        variants[" (unknown sizes)"] = {name: f"[None] * {name}.shape.rank" for name in dense}
        variants[" (unknown rank)"] = {name: "None" for name in dense}
    names = ", ".join(values)
    for variant, shapes in variants.items():
        hidden = ", ".join(f"tf.compat.v1.placeholder_with_default({name}, {shapes[name]})" if name in shapes else name
                           for name in values)
        yield variant, (f"ds = tf.data.Dataset.from_tensors(({', '.join(values.values())},))\n"
                        + (f"ds = ds.map(lambda {names}: ({hidden},))\n" if shapes else "")
                        + f"ds = ds.map(lambda {names}: {expression})")


def scripts(last_line: str, definitions: dict[str, str]) -> Iterator[tuple[str, str]]:
    if match := re.fullmatch(r"(|.*? )=> (.*)", last_line):
        yield from mapped(match[1].strip(), match[2], definitions)
        return
    last = ast.parse(last_line.strip()).body[-1]
    if not isinstance(last, ast.Expr):
        yield "", last_line
        return
    before = last_line.encode()[:last.col_offset].decode()
    expression = ast.get_source_segment(last_line, last) or ""
    is_dataset = re.match(r"tf\.data\.|ds\b", expression) and not expression.endswith("cardinality()")
    yield "", before + (f"ds = {expression}" if is_dataset else f"ds = tf.data.Dataset.from_tensors({expression})")


def read_table(table: Path) -> tuple[list[Case], dict[str, bytes]]:
    cases: list[Case] = []
    files = sample_files.standard_files()
    definitions: dict[str, str] = {}
    for number, lines in entries(table):
        try:
            if match := re.fullmatch(r"file (\S+) = (.*)", lines[0]):
                content = eval(match[2], vars(sample_files).copy())
                files[match[1]] = content.encode() if isinstance(content, str) else content
                continue
            if match := re.fullmatch(r"let (\w+) = (.*)", lines[0]):
                definitions[match[1]] = match[2]
                continue
            parts = re.fullmatch(r"(.*?)(?:  # (?:(values|shapes|count)|differs:? ?(.*)|.*))?", lines[-1])
            for variant, tail in scripts(parts[1].rstrip(), definitions):
                script = with_definitions("\n".join([*lines[:-1], tail]), definitions) + "\n"
                ast.parse(script)
                differs = recording.difference_in(parts[3]) if parts[3] is not None else None
                detail = Detail(parts[2]) if parts[2] else Detail.VALUES if differs else recording.detail_of(script)
                name = "; ".join(line.strip() for line in [*lines[:-1], parts[1]])
                cases.append(Case(name[-200:] + variant, script, detail, differs))
        except SyntaxError as error:
            raise SystemExit(f"{table}:{number}: {error}") from None
    return cases, files


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("areas", nargs="*", help="by default, all")
    parser.add_argument("-v", "--verbose", action="store_true", help="print TensorFlow's answer to each case")
    arguments = parser.parse_args()
    for table in [TABLES / f"{area}.txt" for area in arguments.areas] or sorted(TABLES.glob("*.txt")):
        rows = recording.record(table.with_suffix(".jsonl"), *read_table(table))
        for row in rows:
            result = row["tensorflow"]
            if arguments.verbose or result["outcome"] == "no_answer":
                answer = result.get("reason") or f"{list(result['specs'].values())[-1:]} {result['samples']}"
                print(f"{row['name']}\n    {result['outcome']}: {answer[:300]}")
        outcomes = Counter(row["tensorflow"]["outcome"] for row in rows)
        print(f"{table.stem}: " + ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()))


if __name__ == "__main__":
    main()
