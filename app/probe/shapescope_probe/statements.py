"""Gives each statement a watched twin, which runs in its place for the first few times in a trace."""

from __future__ import annotations

import ast

from .expressions import DONE, ROUNDS, ROUNDS_IN_LOOP, SYMBOLS, Expressions, changed, hook, located
from .sites import assignments_in, target_of

# These read a function's bytecode, and would not know the tracer's hooks.
COMPILERS = ("jit", "vectorize", "numba", "stencil", "cfunc")


class Statements(Expressions):
    def block(self, body: list[ast.stmt], rounds: int = ROUNDS) -> list[ast.stmt]:
        return [self.statement(node, rounds) for node in body]

    def statement(self, node: ast.stmt, rounds: int) -> ast.stmt:
        if isinstance(node, (ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Expr, ast.Return)):
            before = len(self.program.sites)
            watched = self.simple(node)
            if len(self.program.sites) == before:
                return node
            return located(ast.If(self.guard(node, rounds), watched, [node]), node)
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            return self.function(node)
        outer = self.under
        if isinstance(node, ast.If):
            node.test = self.guarded(node.test, rounds, is_test=True)
        elif isinstance(node, (ast.For, ast.AsyncFor)):
            node.iter = self.guarded(node.iter, rounds)
        elif isinstance(node, (ast.With, ast.AsyncWith)):
            for item in node.items:
                item.context_expr = self.guarded(item.context_expr, rounds)
        if isinstance(node, (ast.For, ast.AsyncFor, ast.While)):
            rounds = ROUNDS_IN_LOOP
        for holder in (node, *getattr(node, "handlers", ()), *getattr(node, "cases", ())):
            for part in ("body", "orelse", "finalbody"):
                if hasattr(holder, part):
                    setattr(holder, part, self.block(getattr(holder, part), rounds))
        self.under = outer
        return node

    def function(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> ast.stmt:
        if any(word in ast.unparse(decorator) for decorator in node.decorator_list for word in COMPILERS):
            return node
        node.args.defaults = [self.guarded(default, ROUNDS) for default in node.args.defaults]
        outer, self.under = self.under, ()
        self.scopes.append(assignments_in(node))
        node.body = self.block(node.body)
        self.scopes.pop()
        self.under = outer
        return node

    def simple(self, node: ast.Assign | ast.AnnAssign | ast.AugAssign | ast.Expr | ast.Return) -> list[ast.stmt]:
        if node.value is None:
            return [node]
        if isinstance(node, ast.AugAssign):
            return self.augmented(node)
        if isinstance(node, ast.Assign) and len(node.targets) == 1 and isinstance(node.targets[0], ast.Subscript):
            number = self.site("[]=", node)
            value = self.operand(number, node.value)
            store = changed(node, value=value, targets=[self.subscript(number, node.targets[0])])
            return [store, self.done(node, number, None)]
        watched = changed(node, value=self.watch(node.value))
        if node.value in self.sites and isinstance(node, (ast.Assign, ast.AnnAssign)):
            self.sites[node.value].target = target_of(node.targets[0] if isinstance(node, ast.Assign) else node.target)
        return [watched]

    def augmented(self, node: ast.AugAssign) -> list[ast.stmt]:
        op = SYMBOLS[type(node.op).__name__] + "="
        if isinstance(node.target, ast.Subscript):
            number = self.site("[]" + op, node)
            target = self.subscript(number, node.target)
            return [changed(node, target=target, value=self.operand(number, node.value)), self.done(node, number, None)]
        if isinstance(node.target, ast.Name):
            number = self.site(op, node)
            self.sites[node].target = node.target.id
            variable = changed(node.target, ctx=ast.Load())
            before = located(ast.Expr(self.operand(number, variable)), node)
            return [before, changed(node, value=self.operand(number, node.value)), self.done(node, number, variable)]
        return [changed(node, value=self.watch(node.value))]

    def subscript(self, number: int, target: ast.Subscript) -> ast.expr:
        return changed(target, value=self.operand(number, target.value), slice=self.operand(number, target.slice))

    @staticmethod
    def done(node: ast.stmt, number: int, result: ast.expr | None) -> ast.stmt:
        return located(ast.Expr(hook(DONE, node, number, result)), node)
