"""The person's Python that runs inside a pipeline: generators, and the functions of py_function."""
from __future__ import annotations

import ast
import functools
import sys
import traceback
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import FrameType
from typing import Any, Callable

from ..recorder import Json
from ..sources import Sources

MAX_LINES = 300


@dataclass
class Form:
    """What a line has made."""
    path: str
    line: int
    shape: tuple[int, ...]
    dtype: str


def form_of(value: Any, path: str, line: int) -> Form | None:
    module = type(value).__module__.partition(".")[0]
    if module == "PIL" and hasattr(value, "getbands"):
        bands = len(value.getbands())
        return Form(path, line, (value.height, value.width, bands)[:2 if bands == 1 else 3], "uint8")
    if module in ("numpy", "tensorflow") and hasattr(value, "shape") and hasattr(value.dtype, "name"):
        return Form(path, line, tuple(value.shape), value.dtype.name)
    return Form(path, line, (len(value),), "") if type(value) is list else None


def origin_of(result: Form, trail: list[Form], aspect: Callable[[Form], object]) -> Form:
    """The line from which on the values that led to the result have had that aspect of it."""
    for earlier in reversed([form for form in trail if len(form.shape) >= min(len(result.shape), 2)]):
        if aspect(earlier) != aspect(result):
            break
        result = earlier
    return result


@dataclass
class Function:
    """One use of py_function or numpy_function."""
    name: str
    call: Callable[[list[Any]], Any]
    # For each kind of result, by its shapes: how often it came, and the results and the trail of its first time.
    kinds: dict[object, tuple[int, list[Form], list[Form]]] = field(default_factory=dict)

    def origin(self, aspect: str) -> Form | None:
        """Of the dtype; or of the shape that differs from the usual one, or of the only shape."""
        kinds = sorted(self.kinds.values(), key=lambda kind: -kind[0])
        if not kinds or not kinds[-1][1]:
            return None
        (_, usual, _), (_, odd, trail) = kinds[0], kinds[min(1, len(kinds) - 1)]
        if not odd:
            return None
        if aspect == "dtype":
            return origin_of(odd[0], trail, lambda form: form.dtype) if len(odd) == 1 else odd[0]
        first, second = next((pair for pair in zip(usual, odd) if pair[0].shape != pair[1].shape), (odd[0], odd[0]))
        if len(first.shape) != len(second.shape) or first.shape[2:] != second.shape[2:]:
            return origin_of(second, trail, lambda form: (len(form.shape), form.shape[2:]))
        return origin_of(second, trail, lambda form: form.shape)


class Bodies:
    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        # Those of the stage that TensorFlow is tracing just now.
        self.traced: list[Function] | None = None
        self.error: BaseException | None = None
        self.yielded: tuple[str, int] | None = None

    def hook(self, tf: Any) -> None:
        """AutoGraph runs a copy of a mapped function, so these are watched in TensorFlow and not in the script."""
        for name in ("py_function", "numpy_function", "py_func"):
            for module in (tf, tf.compat.v1):
                if hasattr(module, name):
                    setattr(module, name, self._noting(tf, name, getattr(module, name)))

    def _noting(self, tf: Any, name: str, original: Any) -> Any:
        def py_function(func: Any = None, inp: Any = None, Tout: Any = None, *args: Any, **kwargs: Any) -> Any:
            if func is None:
                return functools.partial(py_function, Tout=Tout, **kwargs)
            if inp is None:
                return unconverted(lambda *values: py_function(func, list(values), Tout, **kwargs))
            watched: Any = None
            function = Function(name, lambda values: original(watched, values, Tout))
            watched = unconverted(self._watched(func, function))
            if self.traced is not None:
                self.traced.append(function)
            return original(watched, inp, Tout, *args, **kwargs)

        unconverted = tf.autograph.experimental.do_not_convert
        return unconverted(py_function)

    def _watched(self, func: Any, function: Function) -> Callable[..., Any]:
        def call(*values: Any) -> Any:
            trail: list[Form] = []
            returns: list[tuple[str, int]] = []
            sys.settrace(self._tracer(trail, returns))
            try:
                result = func(*values)
            except Exception as error:
                self.error = error
                raise
            finally:
                sys.settrace(None)
            parts = result if isinstance(result, (tuple, list)) else [result]
            forms = [form for part in parts[:16] if returns and (form := form_of(part, *returns[-1]))]
            key = tuple(form.shape for form in forms)
            if key in function.kinds or len(function.kinds) < 64:
                count, *first = function.kinds.get(key, (0, forms, trail))
                function.kinds[key] = (count + 1, first[0], first[1])
            return result

        return call

    def _tracer(self, trail: list[Form], returns: list[tuple[str, int]]) -> Any:
        budget = iter(range(MAX_LINES))

        def enter(frame: FrameType, event: str, argument: object) -> Any:
            path = frame.f_code.co_filename
            if path not in self.sources.ids:
                return None
            known, line = dict(frame.f_locals), frame.f_lineno

            def step(frame: FrameType, event: str, argument: object) -> Any:
                nonlocal known, line
                now = dict(frame.f_locals)
                made = [value for name, value in now.items() if known.get(name) is not value]
                if event == "return":
                    returns.append((path, frame.f_lineno))
                    made.append(argument)
                trail.extend(form for value in made if (form := form_of(value, path, line)))
                known, line = now, frame.f_lineno
                if next(budget, None) is None:
                    frame.f_trace_lines = False
                return step

            return step

        return enter

    def generator(self, function: Callable[..., Any]) -> Callable[..., Iterator[Any]]:
        def items(*arguments: Any) -> Iterator[Any]:
            try:
                iterator = iter(function(*arguments))
                for item in iterator:
                    frame = getattr(iterator, "gi_frame", None)
                    self.yielded = (frame.f_code.co_filename, frame.f_lineno) if frame else None
                    yield item
            except Exception as error:
                self.error = error
                raise

        return items

    def place(self, path: str, line: int) -> Json | None:
        """With the `text` of what is yielded, returned or assigned there."""
        if path not in self.sources.ids:
            return None
        source = self.sources.text_of(path)
        found: ast.AST | None = None
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, (ast.Yield, ast.Return, ast.Assign, ast.AugAssign, ast.Expr)) and node.value:
                found = node.value if node.lineno <= line <= (node.end_lineno or line) else found
        text = ast.get_source_segment(source, found) if found else source.split("\n")[line - 1].strip()
        return {"path": path, "line": line, "text": text}

    def failure(self, error: BaseException, function: Function | None = None) -> Json:
        """`python` is the exception of the person's code, if TensorFlow's `error` only passes that on."""
        raised, self.error = self.error, None
        message = str(getattr(error, "message", error))
        failure: Json = {"type": type(error).__name__, "message": message[:8000]}
        if raised is not None and type(raised).__name__ in message + failure["type"]:
            lines = [(one.filename, one.lineno or 0) for one in traceback.extract_tb(raised.__traceback__)]
            places = [line for line in lines if line[0] in self.sources.ids]
            return {**failure, "python": f"{type(raised).__name__}: {raised}"[:2000],
                    "at": self.place(*places[-1]) if places else None}
        if function and (origin := function.origin("dtype")):
            return {**failure, "at": self.place(origin.path, origin.line)}
        return {**failure, "at": self.place(*self.yielded) if self.yielded and "`generator`" in message else None}
