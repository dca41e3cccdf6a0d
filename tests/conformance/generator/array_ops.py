"""Making, reshaping, joining and indexing dense tensors, and the folding of constants into shapes."""
import math

from generator.draw import (ANY, BOOL, EVERY, FLOAT32, INDEX, INT32, NUMBER, USUAL, Code, Draw, Shape, Tensor,
                            arguments as args)
from generator.recipes import calls, form


def reshape(d: Draw) -> str:
    x = d.tensor(EVERY)
    sizes = d.random.sample(x.shape, x.rank)
    sizes = d.pick(sizes, [math.prod(sizes[:2]), *sizes[2:]], [1, *sizes], [math.prod(sizes)])
    if sizes and d.chance():
        sizes[d.random.randrange(len(sizes))] = -1
    return args(x, d.given(d.unless_slip(sizes, [*sizes, 2], [-1, *sizes], [-2]), INDEX))


def range_of(d: Draw) -> str:
    dtype = d.dtype(USUAL[:3])
    start, limit, step = d.value(dtype, -3, 2), d.value(dtype, 2, 6), d.unless_slip(d.value(dtype, 1, 3), 0, -1)
    bounds = d.pick([limit], [start, limit], [start, limit, step], [limit, start, -step])
    return args(*[d.given(bound, [dtype]) for bound in bounds], dtype=d.pick(None, None, d.type([dtype])))


def concat(d: Draw) -> str:
    x = d.ranked(EVERY)
    axis = d.axis(x.rank)
    others = [d.same(x, [d.size() if i == axis % x.rank else size for i, size in enumerate(x.shape)])
              for _ in range(d.pick(0, 1, 1, 2))]
    return args([x, *others], d.given(axis))


def split(d: Draw) -> str:
    x = d.ranked()
    axis = d.axis(x.rank)
    size = x.shape[axis % x.rank]
    first = d.integer(0, size)
    parts = d.pick(max(size, 1), 1, 2, d.given([first, size - first]), d.given([-1, first]))
    return args(x, parts, d.given(axis))


def subscript(d: Draw) -> str:
    x = d.ranked(EVERY)

    def one(size: int) -> str:
        bound = [("" if d.chance() else repr(d.given(d.random.randint(-size - 1, size + 1)))) for _ in range(2)]
        if d.chance(0.3):
            return repr(d.given(d.integer(-size, size - 1), INDEX))
        return ":".join(bound) + d.pick("", "", "", ":2", ":-1", ":-2", d.unless_slip(":1", ":0"))

    count = d.integer(1, x.rank)
    from_end = d.chance(0.3)
    parts = ["..."] * from_end + [one(size) for size in (([2, *x.shape][::-1][:count][::-1]) if from_end
                                                         else [*x.shape, 2][:count])]
    if d.chance(0.3) or not parts:
        parts.insert(d.random.randint(0, len(parts)), d.pick("None", "tf.newaxis"))
    return f"{x}[{', '.join(parts)}]"


def slice_of(d: Draw) -> str:
    x = d.ranked()
    begin = [d.integer(0, size) for size in x.shape]
    return args(x, d.given(begin), d.given([d.pick(-1, d.integer(0, n - i)) for n, i in zip(x.shape, begin)]))


def indices(d: Draw, shape: Shape, size: int) -> Tensor:
    return d.tensor(INDEX, shape, low=d.unless_slip(0, -1), high=max(d.unless_slip(size - 1, size + 1), 0))


def gather(d: Draw) -> str:
    x = d.ranked(EVERY, least=1)
    axis = d.random.randrange(x.rank)
    batch = d.pick(0, d.random.randint(0, axis))
    return args(x, indices(d, x.shape[:batch] + d.shape(0, 2), x.shape[axis]), batch_dims=batch or None,
                axis=None if axis == batch and d.chance() else d.unless_slip(d.pick(axis, axis - x.rank), x.rank))


def gather_nd(d: Draw) -> str:
    x = d.ranked(least=1)
    batch = d.pick(0, 0, d.random.randrange(x.rank))
    depth = d.integer(1, x.rank - batch)
    return args(x, indices(d, [*x.shape[:batch], *d.shape(0, 2), depth], min(x.shape)), batch_dims=batch or None)


def scatter(d: Draw, into_tensor: bool) -> str:
    shape, count = d.shape(1, 3, least=1), d.size()
    depth = d.random.randint(1, len(shape))
    where, updates = indices(d, [count, depth], min(shape)), d.tensor(USUAL[:3], [count, *shape[depth:]])
    return args(d.same(updates, shape), where, updates) if into_tensor else args(where, updates, shape)


def pad(d: Draw) -> str:
    x = d.ranked()
    mode = d.pick(None, None, "CONSTANT", "REFLECT", "SYMMETRIC")
    widths = [[d.integer(0, 2 if mode in (None, "CONSTANT") else size - 1) for _ in range(2)] for size in x.shape]
    return args(x, d.given(widths, INDEX), mode=mode, constant_values=d.maybe(d.value(x.dtype)))


def boolean_mask(d: Draw) -> str:
    x = d.ranked()
    axis = d.pick(0, d.random.randrange(x.rank))
    return args(x, d.tensor(BOOL, x.shape[axis:axis + d.pick(1, 1, 2)]), axis=axis or None)


def stated_shape(d: Draw, x: Tensor) -> object:
    sizes = [d.pick(size, None) for size in x.shape]
    return d.unless_slip(sizes, [*sizes, None], [7, *sizes[1:]], sizes[1:], None)


def size_of(d: Draw, x: Tensor) -> str:
    """An expression for one size, which TensorFlow may or may not fold into a constant."""
    axis = d.axis(x.rank)
    size = d.pick(f"tf.shape({x})[{axis}]", f"tf.shape({x})[{axis}]", f"{x}.shape[{axis}]", f"tf.size({x})",
                  f"tf.rank({x})", "tf.constant(2)", "2", f"tf.unstack(tf.shape({x}), {x.rank})[0]", f"len({x})")
    return d.pick(size, size, size, f"{size} + 1", f"{size} * 2", f"{size} // 2", f"tf.identity({size})",
                  f"tf.cast(tf.cast({size}, tf.int64), tf.int32)", f"tf.minimum({size}, 2)")


def shape_of(d: Draw, x: Tensor) -> str:
    """An expression for a shape, of which TensorFlow may know all, a part or nothing."""
    whole = f"tf.shape({x})"
    return d.pick(whole, f"{whole}[1:]", f"{whole}[:-1]", f"{whole}[::-1]", f"{x}.shape", f"{x}.shape[1:]",
                  f"{x}.get_shape().as_list()", f"tf.concat([{whole}[:1], [2]], 0)", f"{whole} * 2",
                  f"tf.concat([[1], {whole}], 0)", f"tf.stack([{size_of(d, x)}, 3])", f"[{size_of(d, x)}, 2]",
                  f"[{size_of(d, x)}]", f"tf.cast({whole}, tf.int64)", f"tf.gather({whole}, [0])",
                  f"tf.expand_dims({size_of(d, x)}, 0)", f"tf.identity({whole})", f"tf.fill([2], {size_of(d, x)})")


def folding(name: str, template: str) -> None:
    form(f"{name} folded", lambda d: template.format(x=(x := d.ranked(USUAL, 1, 3)), size=size_of(d, x),
                                                     shape=shape_of(d, x)))


for maker in ("tf.zeros", "tf.ones", "tf.random.uniform"):
    folding(maker, maker + "({shape})")
folding("tf.fill", "tf.fill({shape}, 7)")
folding("tf.broadcast_to", "tf.broadcast_to(1, {shape})")
folding("tf.reshape", "tf.reshape({x}, [{size}, -1])")
folding("tf.reshape", "tf.reshape({x}, {shape})")
folding("tf.range", "tf.range({size})")
folding("tf.tile", "tf.tile([1, 2], [{size}])")
folding("tf.one_hot", "tf.one_hot([0, 1], {size})")
folding("tf.pad", "tf.pad([1, 2], [[0, {size}]])")
folding("tf.slice", "tf.slice(tf.range(40), [1], [{size}])")
folding("subscript", "tf.range(40)[:{size}]")
folding("tf.image.resize", "tf.image.resize(tf.ones([2, 2, 1]), [{size}, 3])")
folding("tf.sequence_mask", "tf.sequence_mask([1, 2], {size})")

calls("tf", "identity stop_gradient shape size rank zeros_like ones_like convert_to_tensor",
      lambda d: args(d.tensor(EVERY)))
calls("tf", "shape size", lambda d: args(d.tensor(), out_type=d.type(INDEX)))
calls("tf", "zeros_like ones_like", lambda d: args(d.tensor(), dtype=d.type(NUMBER + BOOL)))
calls("tf", "zeros ones", lambda d: args(d.given([d.integer(0, n) for n in d.shape()], INDEX), d.type(NUMBER + BOOL)))
calls("tf", "fill", lambda d: args(d.given(d.shape(), INDEX), d.tensor(ANY, [])))
calls("tf", "constant convert_to_tensor", lambda d: args(
    d.pick(d.value(t := d.dtype()), [d.value(t), d.value(d.unless_slip(t, *ANY))], [[d.value(t)], [d.value(t)]], []),
    dtype=d.maybe(d.type([t]), d.type())))
calls("tf", "constant", lambda d: args(d.pick(1, [1.5] * 6, [1, 2]), shape=d.pick([2, 3], [6], [2], [])))
calls("tf", "range", range_of)
calls("tf", "linspace", lambda d: args(d.tensor(FLOAT32, []), 5.0, d.given(d.integer(1, 5))))
calls("tf", "eye", lambda d: args(d.given(d.integer(0, 3)), num_columns=d.maybe(2), dtype=d.maybe(d.type(NUMBER))))
calls("tf", "one_hot", lambda d: args(d.ranked(USUAL[1:], 0, 2), d.given(d.integer(0, 5)), axis=d.maybe(-1, 0, 1),
                                      **d.pick({}, {"dtype": d.type(NUMBER)}, {"on_value": 5, "off_value": -1})))
calls("tf", "sequence_mask", lambda d: args(d.ranked(INDEX, 0, 2), maxlen=d.given(d.maybe(0, 4)),
                                            dtype=d.maybe(d.type(NUMBER))))
calls("tf", "meshgrid", lambda d: args(x := d.ranked(USUAL, 1, 1), d.same(x, [d.size()]), indexing=d.maybe("ij")))
calls("tf", "reshape", reshape)
calls("tf", "expand_dims", lambda d: args(x := d.tensor(EVERY), d.given(d.axis(x.rank + 1), INDEX)))
calls("tf", "squeeze", lambda d: args(x := d.tensor(ANY, [d.pick(1, size) for size in d.shape()]), axis=d.maybe(
    [i for i in d.axes(x.rank) if -x.rank <= i < x.rank and x.shape[i] == 1], d.axis(x.rank))))
calls("tf", "transpose", lambda d: args(x := d.tensor(EVERY), perm=d.given(d.maybe(
    d.unless_slip(d.random.sample(range(x.rank), x.rank), [0] * x.rank, [1, 0], [0, 1, 5])), INDEX)))
calls("tf", "broadcast_to", lambda d: args(x := d.ranked(ANY, 0, 3), d.given(
    d.shape(0, 1) + [d.size() if size == 1 else size for size in x.shape], INDEX)))
calls("tf", "ensure_shape", lambda d: args(x := d.tensor(EVERY), stated_shape(d, x)))
calls("tf.compat.v1", "placeholder_with_default", lambda d: args(x := d.tensor(), stated_shape(d, x)))
form("set_shape", lambda d: f"({(x := d.tensor())}.set_shape({stated_shape(d, x)}), {x})[1]")
calls("tf", "concat", concat)
calls("tf", "stack", lambda d: args([x := d.tensor(EVERY), *(d.same(x) for _ in range(d.size() % 3))],
                                    axis=d.maybe(d.axis(x.rank + 1))))
calls("tf", "convert_to_tensor", lambda d: args([x := d.ranked(ANY, 0, 1), d.operand(x)]))
calls("tf", "unstack", lambda d: args(x := d.ranked(least=1), axis=(axis := d.axis(x.rank)),
                                      num=d.maybe(x.shape[axis % x.rank])))
calls("tf", "split", split)
calls("tf", "tile", lambda d: args(x := d.ranked(ANY, 0, 3), d.given([d.integer(0, 2) for _ in x.shape], INDEX)))
calls("tf", "repeat", lambda d: args(x := d.ranked(ANY, 1, 3), d.given(d.pick(d.integer(0, 3), [
    d.integer(0, 2) for _ in range(x.shape[0])])), axis=d.pick(0, 0, None, d.axis(x.rank))))
calls("tf", "reverse", lambda d: args(x := d.ranked(), d.given(d.axes(x.rank))))
calls("tf", "roll", lambda d: args(x := d.ranked(), d.given(d.integer(-5, 5)), d.given(d.axis(x.rank))))
calls("tf", "pad", pad)
calls("tf", "slice", slice_of)
calls("tf", "strided_slice", lambda d: args(x := d.ranked(), *[d.given([d.pick(*options) for _ in x.shape])
                                                               for options in ((0, 1, -1), (0, 2, 9), (1, 1, 2, -1))]))
for _ in range(4):
    form("subscript", subscript)
form("subscript by mask", lambda d: f"{(x := d.ranked())}[{d.tensor(BOOL, x.shape[:1])}]")
for _ in range(2):
    calls("tf", "gather", gather)
    calls("tf", "gather_nd", gather_nd)
calls("tf", "boolean_mask", boolean_mask)
calls("tf", "where", lambda d: args(d.tensor(BOOL * 6 + USUAL)))
calls("tf", "where", lambda d: args(c := d.tensor(BOOL), x := d.tensor(ANY, d.broadcastable(c.shape)), d.operand(x)))
calls("tf.compat.v1", "where", lambda d: args(d.tensor(BOOL, d.pick(shape := d.shape(), shape[:1])),
                                              x := d.tensor(ANY, shape), d.same(x)))
calls("tf", "scatter_nd", lambda d: scatter(d, into_tensor=False))
calls("tf", "tensor_scatter_nd_update tensor_scatter_nd_add", lambda d: scatter(d, into_tensor=True))
calls("tf", "unique unique_with_counts", lambda d: args(d.ranked(ANY, 1, 1)), "tuple({})")
calls("tf", "dynamic_partition", lambda d: args(x := d.ranked(), d.tensor(INT32, x.shape[:1], low=0, high=1), 2))
calls("tf", "tensor_scatter_nd_sub tensor_scatter_nd_min tensor_scatter_nd_max", lambda d: scatter(d, into_tensor=True))
calls("tf", "reverse_sequence", lambda d: args(x := d.ranked(USUAL, 2, 3, least=1),
                                               indices(d, x.shape[:1], x.shape[1]), 1))
calls("tf.nn", "embedding_lookup", lambda d: args(x := d.ranked(USUAL, least=1), indices(d, d.shape(0, 2), x.shape[0])))
calls("tf.nest", "flatten", lambda d: args({"y": d.tensor(), "x": (d.tensor(), d.tensor())}))
calls("tf.nest", "map_structure", lambda d: args(Code("tf.shape"), {"y": d.tensor(), "x": (d.tensor(),)}))
calls("tf.nest", "pack_sequence_as", lambda d: args({"y": 0, "x": (0,)}, [d.tensor() for _ in range(d.integer(2, 2))]))
