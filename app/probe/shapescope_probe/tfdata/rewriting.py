"""Shows the probe each function that the person's code is about to call, and each condition that it decides."""
from __future__ import annotations

import ast
from typing import Any

CALLEE = "_shapescope_callee"
CONDITION = "_shapescope_condition"


class Rewriter(ast.NodeTransformer):
    """`f(x)` becomes `CALLEE(f, site)(x)`, which adds no frame unless the call is one to record."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.lines = text.encode("utf-8", "replace").split(b"\n")

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        node.func = self._around(CALLEE, node.func, (self.path, node.end_lineno, node.end_col_offset))
        return node

    def visit_If(self, node: ast.If | ast.IfExp) -> ast.AST:
        test = node.test
        lines = self.lines[test.lineno - 1:test.end_lineno]
        lines[-1] = lines[-1][:test.end_col_offset]
        lines[0] = lines[0][test.col_offset:]
        self.generic_visit(node)
        node.test = self._around(CONDITION, node.test, " ".join(line.strip().decode() for line in lines))
        return node

    visit_IfExp = visit_If

    @staticmethod
    def _around(name: str, expression: ast.expr, note: Any) -> ast.expr:
        call = ast.Call(ast.Name(name, ast.Load()), [expression, ast.Constant(note)], [])
        for part in (call, call.func, call.args[1]):
            ast.copy_location(part, expression)
        return call


def rewritten(path: str, text: str) -> ast.Module:
    tree: ast.Module = Rewriter(path, text).visit(ast.parse(text, path))
    return tree
