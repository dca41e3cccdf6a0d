"""The random choices from which one pipeline is written."""
import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

T = TypeVar("T")
Shape = list[int]
Dtypes = Sequence[str]

FLOAT = ("float32", "float64", "float16", "bfloat16")
INDEX = ("int32", "int64")
SIGNED = (*INDEX, "int8", "int16")
INTEGER = (*SIGNED, "uint8", "uint16", "uint32", "uint64")
NUMBER = FLOAT + INTEGER
ANY = (*NUMBER, "bool", "string")
EVERY = (*ANY, "complex64", "complex128")
USUAL = ("float32", "int32", "int64", "uint8")
BOOL, STRING, FLOAT32, INT32, INT64 = ("bool",), ("string",), ("float32",), ("int32",), ("int64",)
WORDS = ("", "a", "b", "fox", "the fox", " a  b ", "A,b,,c", "12", "x/y/z.png", "café", "Over")


@dataclass
class Code:
    """Python text. Its repr is that text, so that it can stand in lists, dicts and f-strings."""
    text: str

    def __repr__(self) -> str:
        return self.text


@dataclass(repr=False)
class Tensor(Code):
    """An operand, with the dtype and shape that the recipe asked for. In a faulty pipeline it may have others."""
    dtype: str
    shape: Shape

    @property
    def rank(self) -> int:
        return len(self.shape)


@dataclass
class Input:
    """A component of the element that the function under test receives."""
    name: str
    literal: Callable[[Shape], str]  # writes the value with leading axes added
    static_shape: str = ""  # what is left of its shape, if anything is hidden
    sliceable: bool = True


def tf_type(dtype: str) -> Code:
    return Code(f"tf.{dtype}")


def arguments(*positional: object, **named: object) -> str:
    """An argument list without the keywords whose value is None."""
    return ", ".join([*map(repr, positional), *(f"{k}={v!r}" for k, v in named.items() if v is not None)])


def nested(flat: Sequence[object], shape: Shape) -> Any:
    if not shape:
        return flat[0]
    step = len(flat) // max(shape[0], 1)
    return [nested(flat[i * step:(i + 1) * step], shape[1:]) for i in range(shape[0])]


def constant(flat: Sequence[object], dtype: str, shape: Shape) -> str:
    if 0 in shape:
        return f"tf.zeros({shape}, tf.{dtype})"
    return f"tf.constant({nested(flat, shape)!r}, tf.{dtype})"


class Draw:
    """About one pipeline in three is faulty: any of its choices may slip to a value that the op does not expect."""

    def __init__(self, seed: str) -> None:
        self.random = random.Random(seed)
        self.faulty = self.chance(0.35)
        self.inputs: list[Input] = []
        self.definitions: list[str] = []

    def chance(self, probability: float = 0.5) -> bool:
        return self.random.random() < probability

    def slip(self) -> bool:
        return self.faulty and self.chance(0.2)

    def pick(self, *options: T) -> T:
        return self.random.choice(options)

    def maybe(self, *options: T) -> T | None:
        return self.pick(*options) if self.chance() else None

    def flag(self) -> bool | None:
        return self.pick(True, True, False, None)

    def unless_slip(self, good: T, *bad: T) -> T:
        return self.pick(*bad) if self.slip() else good

    def integer(self, low: int, high: int) -> int:
        """In the closed range; just outside it after a slip."""
        return self.unless_slip(self.random.randint(low, max(low, high)), low - 1, high + 1)

    def size(self, least: int = 0) -> int:
        return max(least, self.random.choices(range(5), [1, 4, 6, 6, 2])[0])

    def shape(self, low: int = 0, high: int = 4, least: int = 0) -> Shape:
        rank = self.random.randint(low, high)
        sizes = [self.size(least) for _ in range(rank)]
        return sizes if math.prod(sizes) <= 36 else [min(size, 2) for size in sizes]

    def dtype(self, allowed: Dtypes = ANY) -> str:
        usual = [dtype for dtype in allowed if dtype in USUAL]
        return self.pick(*usual) if usual and self.chance(0.55) else self.pick(*allowed)

    def type(self, allowed: Dtypes = ANY) -> Code:
        return tf_type(self.dtype(ANY if self.slip() else allowed))

    def axis(self, rank: int) -> int:
        return self.integer(-rank, rank - 1)

    def axes(self, rank: int) -> list[int]:
        chosen = self.random.sample(range(rank), self.random.randint(0, rank))
        return [self.pick(axis, axis - rank) for axis in chosen] + ([self.axis(rank)] if self.slip() else [])

    def value(self, dtype: str, low: float = -4, high: float = 9, special: bool = False) -> object:
        if dtype == "string":
            return self.pick(*WORDS)
        if dtype == "bool":
            return self.chance()
        if dtype in INTEGER:
            return self.random.randint(math.ceil(max(low, 0) if dtype[0] == "u" else low),
                                       int(min(high, 127) if dtype == "int8" else high))
        if special and self.chance(0.1):
            return self.pick(Code("np.nan"), Code("np.inf"), Code("-np.inf"), 0.0)
        steps = 4 if high - low > 2 else 16
        return self.random.randint(int(low * steps), int(high * steps)) / steps

    def input(self, literal: Callable[[Shape], str], shape: Shape | None) -> str:
        """Adds a component. A dense one, which has a shape, may have its sizes or its rank hidden."""
        name = "abcdefghjklmnopq"[len(self.inputs)]
        hidden = ""
        if shape is not None and self.chance(0.5):
            partly = [None if self.chance(0.6) else size for size in shape]
            hidden = "None" if self.chance(0.3) else str(partly) if None in partly else ""
        self.inputs.append(Input(name, literal, hidden, shape is not None))
        return name

    def tensor(self, dtypes: Dtypes = ANY, shape: Shape | None = None, values: Sequence[object] = (),
               **bounds: Any) -> Tensor:
        """An input or a constant, filled from `values` or within the bounds of `value`."""
        dtype, shape = self.dtype(dtypes), self.shape() if shape is None else [max(size, 0) for size in shape]
        real_dtype = self.dtype(ANY) if self.slip() and self.chance() else dtype
        real_shape = self.unless_slip(shape, shape[1:], [*shape, 1], [2, *shape], [*shape[:-1], self.size()])

        def literal(leading: Shape) -> str:
            flat = [self.pick(*values) if values and real_dtype == dtype else self.value(real_dtype, **bounds)
                    for _ in range(math.prod(leading + real_shape))]
            return constant(flat, real_dtype, leading + real_shape)

        return Tensor(literal([]) if self.chance(0.08) else self.input(literal, real_shape), dtype, shape)

    def ranked(self, dtypes: Dtypes = ANY, low: int = 1, high: int = 4, least: int = 0, **bounds: Any) -> Tensor:
        return self.tensor(dtypes, self.shape(low, high, least), **bounds)

    def same(self, other: Tensor, shape: Shape | None = None, **bounds: Any) -> Tensor:
        return self.tensor([other.dtype], other.shape if shape is None else shape, **bounds)

    def broadcastable(self, shape: Shape) -> Shape:
        sizes = [1 if self.chance(0.25) else self.size() if size == 1 else size for size in shape]
        return self.pick(sizes, sizes, sizes[1:], sizes[-1:], [], [2, *sizes])

    def operand(self, other: Tensor, **bounds: Any) -> object:
        """The other side of an elementwise op: a tensor that broadcasts, or a Python value."""
        if self.chance(0.25):
            return self.value(self.unless_slip(other.dtype, "float32", "int32", "string"), **bounds)
        return self.same(other, self.broadcastable(other.shape), **bounds)

    def given(self, value: Any, dtypes: Dtypes = INT32) -> object:
        """A parameter: written out, as a constant tensor, or known only while running."""
        if value is None or self.chance(0.6):
            return value
        dtype, shape, inner = self.dtype(dtypes), [], value
        while isinstance(inner, list):
            shape.append(len(inner))
            inner = inner[0] if inner else None

        def literal(leading: Shape) -> str:
            repeated = [value] * leading[0] if leading else value
            return constant([], dtype, leading + shape) if 0 in shape else f"tf.constant({repeated!r}, tf.{dtype})"

        return Code(literal([]) if self.chance(0.3) else self.input(literal, shape))

    def ragged_literal(self, dtype: str, shape: Shape, ragged_rank: int) -> str:
        def rows(depth: int) -> object:
            if depth == len(shape):
                return self.value(dtype)
            return [rows(depth + 1) for _ in range(self.size() % 4 if 0 < depth <= ragged_rank else shape[depth])]

        inner = tuple(shape[ragged_rank + 1:])
        return f"tf.ragged.constant({rows(0)!r}, tf.{dtype}, ragged_rank={ragged_rank}, inner_shape={inner})"

    def ragged(self, dtypes: Dtypes = (*USUAL[:3], "string"), low: int = 2, high: int = 3) -> Tensor:
        dtype, shape = self.dtype(dtypes), self.shape(low, high, least=1)
        literal = self.ragged_literal(dtype, shape, self.random.randint(1, len(shape) - 1))
        return Tensor(literal if self.chance(0.15) else self.input(lambda _: literal, None), dtype, shape)

    def sparse_literal(self, dtype: str, shape: Shape) -> str:
        cells = sorted(self.random.sample(range(math.prod(shape)), self.random.randint(0, min(5, math.prod(shape)))))
        indices = [cell // math.prod(shape[axis + 1:]) % size for cell in cells for axis, size in enumerate(shape)]
        values = constant([self.value(dtype) for _ in cells], dtype, [len(cells)])
        return f"tf.SparseTensor({constant(indices, 'int64', [len(cells), len(shape)])}, {values}, {shape})"

    def sparse(self, dtypes: Dtypes = (*USUAL[:3], "string"), shape: Shape | None = None) -> Tensor:
        dtype, shape = self.dtype(dtypes), shape or self.shape(1, 3, least=1)
        literal = self.sparse_literal(dtype, shape)
        return Tensor(literal if self.chance(0.15) else self.input(lambda _: literal, None), dtype, shape)

    def define(self, text: str, name: str) -> Code:
        """Puts a statement above the pipeline, and returns the name that it defines."""
        self.definitions.append(text)
        return Code(name)
