"""Runs scripts in real TensorFlow and describes what it did with them."""
import ast
import base64
import builtins
import math
import multiprocessing
import os
import re
import tempfile
import traceback
import warnings
from collections.abc import Iterator, Sequence
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

os.environ.update(TF_CPP_MIN_LOG_LEVEL="3", TF_ENABLE_ONEDNN_OPTS="0", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
import tensorflow as tf
from tensorflow.python.data.ops import structured_function

from recording import LIMIT, PRELUDE, SHOWN, VALUES, Case, Detail, Json

SECONDS_PER_CASE = 60
CASES_PER_WORKER = 500  # TensorFlow never frees a traced function
Stages = list[tuple[int, tf.data.Dataset]]
AUTOGRAPH = structured_function.autograph.tf_convert


def leaves(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item, (*path, str(key)))
    elif isinstance(value, (tuple, list)):
        for position, item in enumerate(value):
            yield from leaves(item, (*path, str(position)))
    elif value is not None and type(value).__name__ != "NoneTensorSpec":
        yield "/".join(path), value


def spec_text(element_spec: Any) -> str:
    """For example `0:float32[?,3] 1:ragged-int64[?,?]`; `[*]` is an unknown rank."""
    def one(spec: Any) -> str:
        if isinstance(spec, tf.data.DatasetSpec):
            return "dataset"
        kind = {tf.RaggedTensorSpec: "ragged-", tf.SparseTensorSpec: "sparse-"}.get(type(spec), "")
        sizes = "*" if spec.shape.rank is None else ",".join("?" if n is None else str(n) for n in spec.shape)
        return f"{kind}{spec.dtype.name}[{sizes}]"

    return " ".join(sorted(f"{path}:{one(spec)}" for path, spec in leaves(element_spec)))


def json_value(value: Any, dtype: tf.DType) -> Any:
    if dtype == tf.string:
        try:
            return value.decode()
        except UnicodeDecodeError:
            return {"base64": base64.b64encode(value).decode()}
    if not dtype.is_floating:
        return int(value)
    number = float(value)
    if not math.isfinite(number):
        return "NaN" if math.isnan(number) else "Infinity" if number > 0 else "-Infinity"
    return float(f"{number:.{10 if dtype == tf.float64 else 7}g}")


def sample(value: Any, detail: Detail) -> list[Any]:
    """The shape, then every n-th value, with n the least that leaves at most VALUES of them."""
    if isinstance(value, tf.RaggedTensor):
        shape, value = value.bounding_shape().numpy().tolist(), value.flat_values
    elif isinstance(value, tf.SparseTensor):
        shape, value = value.dense_shape.numpy().tolist(), value.values
    else:
        shape = value.shape.as_list()
    if detail is Detail.SHAPES or value.dtype.is_complex:
        return [shape]
    flat = value.numpy().reshape(-1) if value.shape.rank else [value.numpy()]
    return [shape, [json_value(item, value.dtype) for item in flat[::max(1, math.ceil(len(flat) / VALUES))]]]


def reason(error: BaseException) -> str:
    """The error without the iterators and nodes that it passed through."""
    lines = [line.strip() for line in str(error).splitlines() if line.strip()]
    text = next((line for line in reversed(lines) if re.match(r"\w+Error: ", line)), " ".join(lines))
    noise = r"\{\{.*?\}\} ?|\[\[.*?\]\]|\[Op:.*|Error in user-defined function.*?iterator: \S+ | at 0x\w+|/tmp/\S+"
    return re.sub(r"Detected at node.*?(<stack traces unavailable>|$)", "", re.sub(noise, "", text)).strip()[:140]


class StageWatcher(ast.NodeTransformer):
    """Passes the result of each method call outside functions through `watch(result, line)`."""

    def visit_Lambda(self, node: ast.Lambda) -> ast.AST:
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.func, ast.Attribute):
            return node
        call = ast.Call(ast.Name("__watch__", ast.Load()), [node, ast.Constant(node.func.end_lineno)], [])
        return ast.copy_location(call, node)


def needs_autograph(tree: ast.AST) -> bool:
    """AutoGraph takes most of a case's time, and rewrites only these constructs."""
    rewritten = (ast.If, ast.IfExp, ast.While, ast.For, ast.BoolOp, ast.Not, ast.Assert, ast.comprehension)
    return any(isinstance(node, rewritten) or (isinstance(node, ast.Compare) and len(node.ops) > 1)
               or (isinstance(node, ast.Name) and hasattr(builtins, node.id) and node.id not in ("tuple", "dict"))
               for node in ast.walk(tree))


def statement_line(error: BaseException, script: Path) -> int:
    """The line of the script from which TensorFlow was called."""
    line = 0
    for frame in traceback.extract_tb(error.__traceback__):
        if frame.filename == str(script):
            line = line or frame.lineno or 0
    return line


def failing_line(stages: Stages, error: BaseException) -> int:
    """The first stage that fails in the same way when it is the last."""
    for line, dataset in stages[:-1]:
        try:
            for _ in dataset.take(20 * LIMIT):
                pass
        except tf.errors.OpError as earlier:
            # Batch words its complaint in two ways, as the optimiser has or has not fused it with a map.
            both_batch = all(re.search(r"Cannot (add tensor to the )?batch", str(e)) for e in (earlier, error))
            # A wrong set_shape goes unnoticed until something after it fails.
            is_misstated = "Incompatible shapes at component" in str(earlier)
            if both_batch or is_misstated or reason(earlier)[-60:] == reason(error)[-60:]:
                return line
    return stages[-1][0]


def failure(outcome: str, line: int, error: BaseException) -> Json:
    no_kernel = re.search(r"No OpKernel was registered|Could not find device for node|No registered '\w+' OpKernel",
                          str(error)) and "list of allowed values" not in str(error)
    return {"outcome": "no_kernel" if no_kernel else outcome, "line": line, "reason": reason(error)}


def observe(case: Case, script: Path) -> Json:
    script.write_text(PRELUDE + case.script)
    tree = ast.parse(script.read_text())
    structured_function.autograph.tf_convert = AUTOGRAPH if needs_autograph(tree) else lambda function, _: function
    tf.random.set_seed(None)  # forgets the seed and the kernels of the case before
    stages: Stages = []

    def watch(result: Any, line: int) -> Any:
        if isinstance(result, tf.data.Dataset):
            stages.append((line, result))
        return result

    def specs() -> Json:
        return {"specs": {str(line): spec_text(dataset.element_spec) for line, dataset in stages}}

    scope: dict[str, Any] = {"__name__": "__main__", "__watch__": watch}
    try:
        exec(compile(ast.fix_missing_locations(StageWatcher().visit(tree)), str(script), "exec"), scope)
    except Exception as error:
        return specs() | failure("build_error", statement_line(error, script), error)
    count, samples = 0, []
    try:
        for count, element in zip(range(1, LIMIT + 1), scope["ds"]):
            if count <= SHOWN and case.detail is not Detail.COUNT:
                samples.append({path: sample(value, case.detail) for path, value in leaves(element)
                                if not isinstance(value, tf.data.Dataset)})
    except (tf.errors.OpError, UnicodeDecodeError) as error:
        return specs() | failure("run_error", failing_line(stages, error), error)
    return specs() | {"outcome": "ok", "elements": count, "samples": samples}


def work(cases: Sequence[Case], folder: Path, results: Connection) -> None:
    os.chdir(folder)
    silence = os.open(os.devnull, os.O_WRONLY)
    os.dup2(silence, 1)
    os.dup2(silence, 2)
    warnings.simplefilter("ignore")
    tf.get_logger().setLevel("ERROR")
    with tempfile.TemporaryDirectory() as scripts:
        for number, case in enumerate(cases):
            try:
                results.send(observe(case, Path(scripts) / f"case{number}.py"))
            except Exception as error:
                results.send({"outcome": "no_answer", "reason": f"{type(error).__name__}: {reason(error)}"})


def observe_all(cases: Sequence[Case], files: dict[str, bytes]) -> Iterator[Json]:
    """One result per case. Bad input can abort TensorFlow, so the cases run in forked workers."""
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            path = Path(folder) / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        done = 0
        while done < len(cases):
            batch = cases[done:done + CASES_PER_WORKER]
            receiver, sender = multiprocessing.Pipe(duplex=False)
            worker = multiprocessing.get_context("fork").Process(target=work, args=(batch, Path(folder), sender))
            worker.start()
            sender.close()
            try:
                for _ in batch:
                    done += 1
                    if not receiver.poll(SECONDS_PER_CASE):
                        raise EOFError
                    yield receiver.recv()
                worker.join(1)
            except EOFError:
                yield {"outcome": "no_answer", "reason": "TensorFlow crashed or hung"}
            finally:
                worker.kill()
                worker.join()
