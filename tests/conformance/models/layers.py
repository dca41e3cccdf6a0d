"""Random layers that fit a shape. Shapes leave out the batch; they guide the drawing, and only Keras judges them."""
import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")
Shape = tuple[int, ...]


class Dice:
    """Draws that every version of Python repeats."""

    def __init__(self, seed: int) -> None:
        self.unit = random.Random(seed).random

    def chance(self, share: float) -> bool:
        return self.unit() < share

    def between(self, least: int, most: int) -> int:
        return least + int(self.unit() * (most - least + 1))

    def pick(self, choices: Sequence[T]) -> T:
        return choices[self.between(0, len(choices) - 1)]

    def option(self, text: str, share: float = 0.25) -> str:
        return f", {text}" if self.chance(share) else ""


@dataclass
class Layer:
    code: str
    shape: Shape


def activation(dice: Dice) -> str:
    return dice.option("activation=" + dice.pick(["'relu'", "'tanh'", "'gelu'", "tf.nn.relu", "L.LeakyReLU()"]), 0.4)


def dense(dice: Dice, shape: Shape) -> Layer:
    units = dice.between(2, 7)
    return Layer(f"L.Dense({units}{activation(dice)}{dice.option('use_bias=False')})", (*shape[:-1], units))


def keeping(dice: Dice, shape: Shape) -> Layer:
    choices = ["Dropout(0.2)", "BatchNormalization()", "BatchNormalization(scale=False)", "LayerNormalization()",
               "ReLU()", "PReLU()", "ELU()", "Activation('swish')", "GaussianNoise(0.1)", "Softmax()", "Identity()",
               "UnitNormalization()", "GroupNormalization(1)", "Rescaling(0.5)", "Normalization()",
               "Lambda(lambda t: t * 2)", "Lambda(lambda t: keras.ops.tanh(t))", "BatchNormalization(axis=1)"]
    if len(shape) in (2, 3, 4):
        choices.append(f"SpatialDropout{len(shape) - 1}D(0.1)")
    if len(shape) == 3:
        choices += ["RandomFlip('horizontal')", "PReLU(shared_axes=[1, 2])"]
    return Layer("L." + dice.pick(choices), shape)


def convolution(dice: Dice, shape: Shape) -> Layer:
    rank, filters, stride = len(shape) - 1, dice.between(2, 4), dice.pick([1, 1, 2])
    kernel, same = dice.between(1, min(3, *shape[:-1])), dice.chance(0.4)
    options = f"{kernel}, strides={stride}, padding='{'same' if same else 'valid'}'{activation(dice)}"
    sizes = [-(-(size if same else size - kernel + 1) // stride) for size in shape[:-1]]
    kind = dice.pick(["Conv", "Conv", "Transpose"] + ["SeparableConv", "DepthwiseConv"] * (rank < 3))
    if kind == "Transpose":
        sizes = [size * stride + (0 if same else max(kernel - stride, 0)) for size in shape[:-1]]
        return Layer(f"L.Conv{rank}DTranspose({filters}, {options})", (*sizes, filters))
    if kind == "DepthwiseConv":
        return Layer(f"L.{kind}{rank}D({options}, depth_multiplier=2)", (*sizes, shape[-1] * 2))
    if kind == "Conv" and same and stride == 1 and rank < 3:
        options += dice.option("dilation_rate=2", 0.5)
    return Layer(f"L.{kind}{rank}D({filters}, {options})", (*sizes, filters))


def pooling(dice: Dice, shape: Shape) -> Layer:
    same, stride = dice.chance(0.3) or min(shape[:-1]) < 2, dice.pick([1, 2, 2])
    options = (", padding='same'" if same else "") + (", strides=1" if stride == 1 else "")
    sizes = [-(-(size if same else size - 1) // stride) for size in shape[:-1]]
    name = dice.pick(["MaxPooling", "AveragePooling", "MaxPool"])
    return Layer(f"L.{name}{len(sizes)}D(2{options})", (*sizes, shape[-1]))


def stretching(dice: Dice, shape: Shape) -> Layer:
    rank, sizes = len(shape) - 1, shape[:-1]
    choices = [Layer(f"L.ZeroPadding{rank}D(1)", (*(size + 2 for size in sizes), shape[-1])),
               Layer(f"L.UpSampling{rank}D(2)", (*(size * 2 for size in sizes), shape[-1])),
               Layer(f"L.Permute({(rank + 1, *range(1, rank + 1))})", (shape[-1], *sizes))]
    if min(sizes) > 2:
        choices.append(Layer(f"L.Cropping{rank}D(1)", (*(size - 2 for size in sizes), shape[-1])))
    if rank == 2:
        choices += [Layer("L.Resizing(4, 6)", (4, 6, shape[-1])),
                    Layer("L.ZeroPadding2D(((0, 1), (2, 0)))", (shape[0] + 1, shape[1] + 2, shape[2]))]
    return dice.pick(choices)


def recurrent(dice: Dice, shape: Shape, sequences: bool = True) -> Layer:
    units, kind = dice.between(2, 4), dice.pick(["LSTM", "GRU", "SimpleRNN"])
    option, steps = (", return_sequences=True", shape[:1]) if sequences else ("", ())
    if dice.chance(0.2):
        cell = f"L.{kind}Cell({units})"
        return Layer(f"L.RNN({dice.pick([cell, f'[L.GRUCell(2), {cell}]'])}{option})", (*steps, units))
    code = f"L.{kind}({units}{option}{dice.option('reset_after=False') if kind == 'GRU' else ''})"
    if dice.chance(0.25):
        mode = dice.pick(["concat", "sum"])
        return Layer(f"L.Bidirectional({code}, merge_mode='{mode}')", (*steps, units * (1 + (mode == "concat"))))
    return Layer(code, (*steps, units))


def each_step(dice: Dice, shape: Shape) -> Layer:
    if len(shape) == 3 and dice.chance(0.3):
        return Layer("L.ConvLSTM1D(2, 1, return_sequences=True)", (*shape[:2], 2))
    if len(shape) == 2 and dice.chance(0.3):
        return Layer(f"L.EinsumDense('abc,cd->abd', ({shape[0]}, 3), bias_axes='d')", (shape[0], 3))
    inner = dense(dice, shape[1:]) if len(shape) == 2 else dice.pick([convolution, pooling])(dice, shape[1:])
    return Layer(f"L.TimeDistributed({inner.code})", (shape[0], *inner.shape))


def reshaping(dice: Dice, shape: Shape) -> Layer:
    if len(shape) == 1 and dice.chance(0.5):
        return Layer("L.RepeatVector(3)", (3, *shape))
    if len(shape) < 3:
        return Layer(dice.pick([f"L.Reshape({(*shape, 1)})", "L.Lambda(lambda t: t[..., None])"]), (*shape, 1))
    target = (math.prod(shape[:-1]), shape[-1])
    return Layer(f"L.Reshape({dice.pick([target, (-1, shape[-1])])})", target)


def any_layer(dice: Dice, shape: Shape) -> Layer:
    makers = [dense, keeping, keeping, reshaping]
    if len(shape) > 1:
        makers += [convolution, convolution, pooling, stretching, each_step]
    if len(shape) == 2 and shape[0] < 7 and dice.chance(0.3):
        return recurrent(dice, shape)
    while math.prod((layer := dice.pick(makers)(dice, shape)).shape) > 2000 or layer.shape[0] > 16:
        makers = [dense, pooling] if len(shape) > 1 else [dense]
        if shape[0] > 16:
            return dice.pick(makers)(dice, shape)
    return layer


def to_vector(dice: Dice, shape: Shape) -> Layer:
    if len(shape) == 2 and shape[0] < 7 and dice.chance(0.5):
        return recurrent(dice, shape, sequences=False)
    return dice.pick([Layer("L.Flatten()", (math.prod(shape),)),
                      Layer(f"L.Global{dice.pick(['Max', 'Average'])}Pooling{len(shape) - 1}D()", shape[-1:]),
                      Layer("L.Flatten()", (math.prod(shape),)),
                      Layer(f"L.Lambda(lambda t: tf.reduce_mean(t, {list(range(1, len(shape)))}))", shape[-1:])])


def misfit(dice: Dice, shape: Shape) -> str:
    """A layer that is unlikely to take the shape."""
    rank = max(len(shape) - 1, 1)
    return "L." + dice.pick([
        "Conv2D(2, 3)", "Conv1D(2, 3)", "LSTM(2)", "MaxPooling2D()", "GlobalAveragePooling1D()", "RepeatVector(2)",
        "GlobalAveragePooling2D()", f"Conv{rank}D(2, {shape[0] + 1})", f"MaxPooling{rank}D({shape[0] + 1})",
        f"Cropping{rank}D({shape[0]})", f"Reshape(({math.prod(shape) + 1},))", "Reshape((-1, 11))", "Permute((2, 1))",
        "TimeDistributed(L.Dense(2))", "BatchNormalization(axis=3)", "GroupNormalization(5)", "UpSampling2D()",
        "GRU(2, return_state=True)", "Add()", "Bidirectional(L.GRU(2))"])
