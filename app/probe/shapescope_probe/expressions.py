"""Rewrites expressions so that they show their operands and results to the tracer.

`f(x) / 2` becomes `done(1, see(1, 0, done(0, see(0, 0, f)(see(0, 1, x)))) / see(1, 1, 2))`. Both functions return their
last argument. So each operation still happens in the person's own frame, once, and in its own order.
"""

from __future__ import annotations

import ast
import sys
from typing import Any, TypeVar

from .sites import Operand, Program, Site, assignments_in, place_of

SEE, DONE, ENTER, REMAINING = "_shapescope_see", "_shapescope_done", "_shapescope_enter", "_shapescope_remaining"
ROUNDS_IN_LOOP, ROUNDS = 16, 128

SYMBOLS = {
    "Add": "+", "Sub": "-", "Mult": "*", "Div": "/", "FloorDiv": "//", "Mod": "%", "Pow": "**", "MatMult": "@",
    "BitAnd": "&", "BitOr": "|", "BitXor": "^", "LShift": "<<", "RShift": ">>", "USub": "neg", "Invert": "~",
    "Eq": "==", "NotEq": "!=", "Lt": "<", "LtE": "<=", "Gt": ">", "GtE": ">=",
}  # fmt: skip
ARRAY_ATTRIBUTES = {"T", "mT", "shape", "size", "values", "data", "width", "height"}
PLUMBING = {"print", "super", "isinstance", "hasattr", "getattr", "range", "enumerate", "zip", "iter", "next", "type"}

Node = TypeVar("Node", bound=ast.AST)


def changed(node: Node, **fields: Any) -> Node:
    result = ast.AST.__new__(type(node))
    vars(result).update(vars(node), **fields)
    return result


def located(node: Node, where: ast.expr | ast.stmt) -> Node:
    vars(node).update(
        lineno=where.lineno,
        col_offset=where.col_offset,
        end_lineno=where.end_lineno,
        end_col_offset=where.end_col_offset,
    )
    return node


def hook(name: str, where: ast.expr | ast.stmt, *arguments: int | None | ast.expr) -> ast.expr:
    values = [item if isinstance(item, ast.expr) else located(ast.Constant(item), where) for item in arguments]
    return located(ast.Call(located(ast.Name(name, ast.Load()), where), values, []), where)


class Expressions:
    """Makes watched copies of the expressions of one file, and leaves the originals as they are."""

    def __init__(self, program: Program, file: int, tree: ast.Module) -> None:
        self.program = program
        self.file = file
        self.scopes = [assignments_in(tree)]
        self.under: tuple[Site, ...] = ()
        self.sites: dict[ast.AST, Site] = {}

    def site(self, op: str, node: ast.expr | ast.stmt) -> int:
        self.sites[node] = Site(op, place_of(self.file, node), self.under)
        self.program.sites.append(self.sites[node])
        return len(self.program.sites) - 1

    def operand(self, number: int, node: ast.expr, watched: ast.expr | None = None, **how: Any) -> ast.expr:
        site = self.program.sites[number]
        watched = watched or self.watch(node)
        operand = Operand(place_of(self.file, node), site=self.sites.get(node), **how)
        if isinstance(node, ast.Name):
            operand.variable = node.id
            made = next((scope[node.id] for scope in reversed(self.scopes) if node.id in scope), None)
            operand.made = place_of(self.file, made) if made else None
        elif isinstance(node, (ast.Tuple, ast.List)):
            operand.parts = tuple(part.id if isinstance(part, ast.Name) else None for part in node.elts)
        site.last = len(site.operands)
        site.operands.append(operand)
        return hook(SEE, node, number, site.last, watched)

    def guard(self, where: ast.expr | ast.stmt, rounds: int) -> ast.expr:
        """Costs one subscript once the statement has been seen often enough."""
        number = self.program.add_guard(rounds)
        table = located(ast.Name(REMAINING, ast.Load()), where)
        remaining = located(ast.Subscript(table, located(ast.Constant(number), where), ast.Load()), where)
        return located(ast.BoolOp(ast.And(), [remaining, hook(ENTER, where, number)]), where)

    def guarded(self, node: ast.expr, rounds: int, is_test: bool = False) -> ast.expr:
        before = len(self.program.sites)
        watched = self.test(node) if is_test else self.watch(node)
        if len(self.program.sites) == before or isinstance(node, ast.Starred):
            return node
        return located(ast.IfExp(self.guard(node, rounds), watched, node), node)

    def test(self, node: ast.expr) -> ast.expr:
        """Leaves its site at the end of `under`."""
        site = Site("if", place_of(self.file, node), self.under)
        number = len(self.program.sites)
        self.program.sites.append(site)

        def part(node: ast.expr) -> ast.expr:
            if isinstance(node, ast.BoolOp):
                return changed(node, values=[part(value) for value in node.values])
            if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
                return changed(node, operand=part(node.operand))
            return self.operand(number, node)

        watched = part(node)
        self.under += (site,)
        return watched

    def watch(self, node: ast.expr) -> ast.expr:
        if isinstance(node, (ast.Name, ast.Constant, ast.JoinedStr)) or type(node).__name__ == "TemplateStr":
            return node
        if isinstance(node, ast.Call) and not (isinstance(node.func, ast.Name) and node.func.id in PLUMBING):
            return self.call(node)
        if isinstance(node, ast.BinOp):
            return self.operator(SYMBOLS[type(node.op).__name__], node, "left", "right")
        if isinstance(node, ast.UnaryOp) and type(node.op).__name__ in SYMBOLS:
            is_literal = isinstance(node.operand, ast.Constant)
            return node if is_literal else self.operator(SYMBOLS[type(node.op).__name__], node, "operand")
        if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load):
            return self.operator("[]", node, "value", "slice")
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load) and node.attr in ARRAY_ATTRIBUTES:
            return self.operator("." + node.attr, node, "value")
        if isinstance(node, ast.Compare) and len(node.ops) == 1 and type(node.ops[0]).__name__ in SYMBOLS:
            number = self.site(SYMBOLS[type(node.ops[0]).__name__], node)
            left, right = self.operand(number, node.left), self.operand(number, node.comparators[0])
            return hook(DONE, node, number, changed(node, left=left, comparators=[right]))
        if isinstance(node, ast.IfExp):
            outer, test = self.under, self.test(node.test)
            choice = changed(node, test=test, body=self.watch(node.body), orelse=self.watch(node.orelse))
            self.under = outer
            return choice
        if isinstance(node, ast.Lambda):
            self.scopes.append(assignments_in(node))
            function = changed(node, body=self.guarded(node.body, ROUNDS))
            self.scopes.pop()
            return function
        if isinstance(node, (ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp)):
            parts = ("key", "value") if isinstance(node, ast.DictComp) else ("elt",)
            source = node.generators[0].iter
            number = self.site("for", node) if isinstance(node, ast.ListComp) else -1
            first = changed(node.generators[0], iter=self.watch(source) if number < 0 else self.operand(number, source))
            watched = {part: self.guarded(getattr(node, part), ROUNDS_IN_LOOP) for part in parts}
            comprehension = changed(node, generators=[first, *node.generators[1:]], **watched)
            return comprehension if number < 0 else hook(DONE, node, number, comprehension)
        return changed(node, **{name: self.within(part) for name, part in ast.iter_fields(node)})

    def within(self, part: Any) -> Any:
        if isinstance(part, list):
            return [self.within(item) for item in part]
        if isinstance(part, ast.keyword):
            return changed(part, value=self.watch(part.value))
        return self.watch(part) if isinstance(part, ast.expr) else part

    def operator(self, op: str, node: ast.expr, *parts: str) -> ast.expr:
        number = self.site(op, node)
        return hook(DONE, node, number, changed(node, **{p: self.operand(number, getattr(node, p)) for p in parts}))

    def call(self, node: ast.Call) -> ast.expr:
        number = self.site("()", node)
        site, callee, name = self.program.sites[number], node.func, ""
        if isinstance(callee, ast.Attribute):
            name = callee.attr
            function = self.operand(number, callee, changed(callee, value=self.operand(number, callee.value)))
            _, _, _, line, end = place_of(self.file, callee)
            site.name_at = [self.file, line, max(end - len(name.encode()), 0), line, end]
        else:
            name = callee.id if isinstance(callee, ast.Name) else ""
            function = self.operand(number, callee)
            site.name_at = place_of(self.file, callee)
        site.callee = site.last
        if name == "DataLoader":
            self.program.loader_sites.append(site)
        arguments = [
            changed(item, value=self.operand(number, item.value, stars=1))
            if isinstance(item, ast.Starred)
            else self.operand(number, item)
            for item in node.args
        ]
        keywords = [
            changed(item, value=self.operand(number, item.value, keyword=item.arg, stars=0 if item.arg else 2))
            for item in node.keywords
        ]
        call = changed(node, func=function, args=arguments, keywords=keywords)
        if isinstance(callee, ast.Attribute) and site.name_at[1] != node.lineno and sys.version_info >= (3, 10):
            # Python reports a method of a chain at the line of its name.
            call.lineno, call.col_offset = site.name_at[1:3]
        return hook(DONE, node, number, call)
