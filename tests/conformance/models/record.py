"""Runs programs in Keras, and prints a line of JSON for each. It needs TensorFlow.

    python record.py FIRST COUNT > seeds.jsonl      # generated ones
    python record.py > cases.jsonl                  # those of cases.txt
"""
import json
import os
import sys
import traceback
import warnings
import zlib
from typing import Any

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
import keras
import tensorflow as tf
from programs import text_of, written_cases


def layers_of(model: Any) -> list[Any]:
    """The class, the number of parameters and the output's shape of each layer. A subclass keeps no shapes."""
    if not getattr(model, "outputs", None):
        return []
    described = []
    for layer in model.layers:
        shapes = [list(tensor.shape) for tensor in layer._inbound_nodes[-1].output_tensors]
        described.append([type(layer).__name__, layer.count_params(), shapes[0] if len(shapes) == 1 else shapes])
    return described


def record(case: int | str) -> dict[str, Any]:
    text = text_of(case)
    result: dict[str, Any] = {"case": case, "crc": zlib.crc32(text.encode())}
    scope: dict[str, Any] = {}
    try:
        exec(compile(text, "program", "exec"), scope)
    except Exception as error:  # noqa: BLE001
        line = next(frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == "program")
        reason = str(error).split("\x1b[1m")[-1]
        return result | {"line": line, "error": f"{type(error).__name__}: {' '.join(reason.split())[:100]}"}
    return result | {"parameters": scope["model"].count_params(), "layers": layers_of(scope["model"])}


def main() -> None:
    first, count = map(int, sys.argv[1:] or (0, 0))
    warnings.simplefilter("ignore")
    tf.get_logger().setLevel("ERROR")
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    # Tracing a graph for one tiny batch would take most of the time.
    tf.config.run_functions_eagerly(True)
    for case in range(first, first + count) or written_cases():
        keras.backend.clear_session(free_memory=False)
        print(json.dumps(record(case), separators=(",", ":")), flush=True)


if __name__ == "__main__":
    main()
