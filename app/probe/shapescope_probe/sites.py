"""What is known of the person's expressions before they run."""

from __future__ import annotations

import ast
from collections import Counter
from dataclasses import dataclass, field
from typing import Iterator, List, Union

Place = List[int]
# A name, or the names that a tuple is unpacked into.
Target = Union[str, List["Target"], None]

SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)


@dataclass
class Operand:
    at: Place
    variable: str | None = None
    made: Place | None = None
    keyword: str | None = None
    stars: int = 0
    site: Site | None = None
    # Of a tuple that is written out: the variable that each item is.
    parts: tuple[str | None, ...] = ()


@dataclass(eq=False)
class Site:
    """A call, an operator, or the test of an `if`.

    The operands of a call are the receiver (if it is written as a method), the callee and the arguments.
    """

    op: str
    at: Place
    under: tuple[Site, ...]
    operands: list[Operand] = field(default_factory=list)
    last: int = 0
    callee: int | None = None
    name_at: Place | None = None
    target: Target = None
    has_run: bool = False


@dataclass
class Program:
    """The sites of all files, and for each guarded statement how many more times it is watched in this trace."""

    sites: list[Site] = field(default_factory=list)
    allowances: bytearray = field(default_factory=bytearray)
    remaining: bytearray = field(default_factory=bytearray)
    loader_sites: list[Site] = field(default_factory=list)

    def add_guard(self, allowance: int) -> int:
        self.allowances.append(allowance)
        self.remaining.append(allowance)
        return len(self.allowances) - 1

    def refill(self) -> None:
        self.remaining[:] = self.allowances


def place_of(file: int, node: ast.expr | ast.stmt) -> Place:
    return [file, node.lineno, node.col_offset, node.end_lineno or node.lineno, node.end_col_offset or 0]


def target_of(node: ast.expr) -> Target:
    if isinstance(node, ast.Name):
        return node.id
    if isinstance(node, ast.Attribute):
        return node.attr
    if isinstance(node, (ast.Tuple, ast.List)) and not any(isinstance(item, ast.Starred) for item in node.elts):
        return [target_of(item) for item in node.elts]
    return None


def own_nodes(scope: ast.AST) -> Iterator[ast.AST]:
    pending = list(ast.iter_child_nodes(scope))
    while pending:
        node = pending.pop()
        yield node
        if not isinstance(node, SCOPES):
            pending.extend(ast.iter_child_nodes(node))


def assignments_in(scope: ast.AST) -> dict[str, ast.expr | None]:
    """The variables of a scope, each with its expression if it is assigned just once."""
    stores: Counter[str] = Counter()
    values: dict[str, ast.expr] = {}
    for node in own_nodes(scope):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            stores[node.id] += 1
        elif isinstance(node, ast.arg):
            stores[node.arg] += 1
        elif isinstance(node, ast.Assign):
            values.update((target.id, node.value) for target in node.targets if isinstance(target, ast.Name))
        elif isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name) and node.value:
            values[node.target.id] = node.value
    return {name: values.get(name) if count == 1 else None for name, count in stores.items()}
