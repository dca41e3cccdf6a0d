"""Writes a Keras model as code, if it is made of Keras's own layers, and tries it on real batches."""
from __future__ import annotations

import ast
import inspect
import sys
from typing import Any

_LEFT_OUT = ("_initializer", "_regularizer", "_constraint", "dtype", "seed")


class Unwritable(Exception):
    """With the name of the part."""


def _is_of_keras(thing: Any) -> bool:
    return str(getattr(thing, "__module__", "")).startswith(("keras.", "tf_keras."))


def _call_code(thing: Any, family: str) -> str:
    kind = type(thing)
    if kind.__name__ == "Sequential" and _is_of_keras(kind):
        return f"tf.keras.Sequential([{', '.join(_call_code(layer, family) for layer in thing.layers)}])"
    # What a layer has adapted to is not in its configuration.
    if getattr(getattr(sys.modules["tensorflow"].keras, family), kind.__name__, None) is not kind or hasattr(
            thing, "adapt"):
        raise Unwritable(kind.__name__)
    parameters, arguments = inspect.signature(kind.__init__).parameters, []
    for name, value in thing.get_config().items():
        if name not in parameters or name.endswith(_LEFT_OUT) or name == "name" or value == parameters[name].default:
            continue
        if isinstance(value, dict):
            raise Unwritable(kind.__name__)
        arguments.append(f"{name}={ast.literal_eval(repr(value))!r}")
    return f"tf.keras.{family}.{kind.__name__}({', '.join(arguments)})"


def _input_code(tensor: Any, is_named: bool) -> str:
    extra = f", batch_size={tensor.shape[0]}" if tensor.shape[0] else ""
    extra += f", name={tensor.name!r}" if is_named else ""
    return f"tf.keras.Input({tuple(tensor.shape[1:])}, dtype={getattr(tensor.dtype, 'name', tensor.dtype)!r}{extra})"


def _sequential_lines(model: Any) -> list[str]:
    parts = [_input_code(model.inputs[0], False)] if model.built else []
    parts += [_call_code(layer, "layers") for layer in model.layers]
    return ["model = tf.keras.Sequential([", *(f"    {part}," for part in parts), "])"]


def _functional_lines(model: Any) -> list[str]:
    names: dict[int, str] = {}

    def code_of(tensors: Any) -> str:
        if isinstance(tensors, dict):
            return "{" + ", ".join(f"{key!r}: {code_of(one)}" for key, one in tensors.items()) + "}"
        if isinstance(tensors, (list, tuple)):
            return f"[{', '.join(map(code_of, tensors))}]"
        return names[id(tensors)]

    lines = []
    for number, layer in enumerate(model.layers):
        (node,) = layer._inbound_nodes
        if type(layer).__name__ == "InputLayer":
            code = _input_code(layer.output, True)
        elif isinstance(layer.output, (list, tuple, dict)) or any(
                value is not None for name, value in node.arguments.kwargs.items() if name != "training"):
            raise Unwritable(type(layer).__name__)
        else:
            code = f"{_call_code(layer, 'layers')}({', '.join(map(code_of, node.arguments.args))})"
        names[id(layer.output)] = f"x{number}"
        lines.append(f"x{number} = {code}")
    return [*lines, f"model = tf.keras.Model({code_of(model._inputs_struct)}, {names[id(model.output)]})"]


def _loss_code(loss: Any) -> str:
    if inspect.isfunction(loss) and _is_of_keras(loss):
        return repr(loss.__name__)
    return repr(loss) if isinstance(loss, str) else _call_code(loss, "losses")


def model_lines(model: Any) -> list[str]:
    """Throws Unwritable."""
    kind = type(model)
    if kind.__name__ not in ("Sequential", "Functional") or not _is_of_keras(kind):
        raise Unwritable(kind.__name__)
    try:
        lines = _sequential_lines(model) if kind.__name__ == "Sequential" else _functional_lines(model)
        return lines + ([f"model.compile(loss={_loss_code(model.loss)})"] if has_loss(model) else [])
    except (AttributeError, KeyError, ValueError, SyntaxError, TypeError) as error:
        raise Unwritable("the way in which its layers are joined") from error


def has_loss(model: Any) -> bool:
    return getattr(model, "loss", None) is not None


def may_call(model: Any) -> bool:
    """A first call would make its weights, and a step of its own may take the batch apart in any way."""
    return bool(model.built) and _is_of_keras(type(model).train_step) and _is_of_keras(type(model).test_step)


def call(model: Any, batch: Any, with_loss: bool = True) -> None:
    """It changes no weight."""
    inputs, targets, weights = sys.modules["tensorflow"].keras.utils.unpack_x_y_sample_weight(batch)
    outputs = model(inputs, training=False)
    if with_loss and has_loss(model):
        model.compute_loss(inputs, targets, outputs, weights)


def takes(model: Any, dataset: Any, with_loss: bool) -> bool:
    """By the types alone, for an element that is read here would be missing later. True if that cannot be told."""
    tf = sys.modules["tensorflow"]
    try:
        if may_call(model):
            tf.function(lambda batch: call(model, batch, with_loss)).get_concrete_function(dataset.element_spec)
    except Exception:
        return False
    return True
