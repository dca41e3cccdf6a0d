"""Arithmetic, comparisons, reductions and random numbers."""
from generator.draw import (ANY, BOOL, EVERY, FLOAT, FLOAT32, INDEX, INT32, INTEGER, NUMBER, SIGNED, Draw, Dtypes,
                            arguments as args, tf_type)
from generator.recipes import calls, form

REAL = ("float32", "float64")
SUMMABLE = REAL + INTEGER


def pair(d: Draw, dtypes: Dtypes, **bounds: float) -> tuple[object, object]:
    x = d.tensor(dtypes, **bounds)
    y = d.operand(x, **bounds)
    return (x, y) if d.chance(0.8) else (y, x)


def operator(symbol: str, dtypes: Dtypes, **bounds: float) -> None:
    form(f"operator {symbol}", lambda d: "({!r}) {} ({!r})".format((xy := pair(d, dtypes, **bounds))[0], symbol, xy[1]))


def reduction(d: Draw, dtypes: Dtypes) -> str:
    x = d.tensor(dtypes, low=-2, high=3)
    return args(x, axis=d.given(d.pick(None, d.axis(x.rank), d.axes(x.rank)), INDEX), keepdims=d.flag())


def product(d: Draw) -> str:
    batch, (rows, inner, columns) = d.shape(0, 1), [d.size() for _ in range(3)]
    transposed = d.chance(0.3)
    x = d.tensor(REAL + INDEX, [*batch, rows, inner])
    y = d.same(x, d.pick(batch, []) + ([columns, inner] if transposed else [inner, columns]))
    return args(x, y, transpose_b=transposed or None)


def segments(d: Draw, counted: bool) -> str:
    x = d.ranked(FLOAT32 + INDEX, high=3)
    ids = [d.random.randint(0, 2) for _ in range(x.shape[0])]
    return args(x, d.given(ids), d.given(d.integer(3, 4))) if counted else args(x, d.given(sorted(ids)))


def seed(d: Draw) -> object:
    return d.given(d.unless_slip([1, 2], [1], [1, 2, 3]), INDEX)


for symbol in "+ - * / // % < <= > >=".split():
    operator(symbol, NUMBER)
for symbol in "& | ^".split():
    operator(symbol, BOOL * 8 + INTEGER)
operator("**", FLOAT + SIGNED, low=0, high=3)
operator("==", ANY)
operator("!=", ANY)
form("operator neg", lambda d: f"-{d.tensor(NUMBER)}")
form("operator ~", lambda d: f"~{d.tensor(BOOL * 8 + INTEGER)}")
form("operator @", lambda d: f"{(x := d.ranked(FLOAT32, 2, 3))} @ {d.same(x, [x.shape[-1], d.size()])}")

calls("tf", "add subtract multiply divide truediv maximum minimum less less_equal greater greater_equal truncatediv",
      lambda d: args(*pair(d, NUMBER)))
calls("tf.math", "floordiv floormod mod squared_difference", lambda d: args(*pair(d, NUMBER)))
calls("tf.math", "divide_no_nan multiply_no_nan atan2 xlogy xdivy", lambda d: args(*pair(d, REAL, special=True)))
calls("tf", "realdiv maximum minimum less", lambda d: args(*pair(d, FLOAT)))
calls("tf", "truncatemod", lambda d: args(*pair(d, REAL + INDEX)))
calls("tf", "pow", lambda d: args(*pair(d, FLOAT + SIGNED, low=-1, high=3)))
calls("tf", "equal not_equal add", lambda d: args(*pair(d, ANY)))
calls("tf.math", "logical_and logical_or logical_xor", lambda d: args(*pair(d, BOOL)))
calls("tf.bitwise", "bitwise_and bitwise_or bitwise_xor left_shift right_shift", lambda d: args(*pair(d, INTEGER)))
calls("tf.bitwise", "invert", lambda d: args(d.tensor(INTEGER)))
calls("tf", "logical_not", lambda d: args(d.tensor(BOOL)))
calls("tf", "abs negative sign square round", lambda d: args(d.tensor(FLOAT + SIGNED, special=True)))
calls("tf.math", "exp expm1 log log1p sqrt rsqrt sin cos tan asin acos atan sinh cosh tanh sigmoid softplus erf floor "
      "ceil rint reciprocal is_nan is_inf is_finite", lambda d: args(d.tensor(FLOAT, special=True)))
calls("tf.nn", "relu relu6 leaky_relu", lambda d: args(d.tensor(FLOAT + INDEX)))
calls("tf.nn", "softmax log_softmax l2_normalize", lambda d: args(x := d.ranked(REAL), axis=d.maybe(d.axis(x.rank))))
calls("tf", "add_n", lambda d: args([x := d.tensor(NUMBER), d.same(x), d.same(x)]))
calls("tf", "clip_by_value", lambda d: args(x := d.tensor(NUMBER), d.operand(x, high=2), d.operand(x, low=2)))
calls("tf", "clip_by_norm", lambda d: args(d.tensor(REAL), 2.0))
calls("tf", "cast", lambda d: args(d.tensor(EVERY, low=0), d.type(NUMBER + BOOL)))
calls("tf", "cast", lambda d: args(d.tensor(INTEGER, low=-100, high=127), d.type(EVERY)))
calls("tf", "saturate_cast", lambda d: args(d.tensor(REAL + INDEX, low=-300, high=300), d.type(INTEGER)))
calls("tf", "bitcast", lambda d: args(d.tensor(INTEGER), d.type(INTEGER)))
calls("tf.compat.v1", "to_float to_double to_int32 to_int64", lambda d: args(d.tensor(NUMBER)))
calls("tf.compat.v1", "div div_no_nan", lambda d: args(*pair(d, REAL + INDEX)))

calls("tf", "reduce_sum reduce_mean reduce_max reduce_min", lambda d: reduction(d, NUMBER))
calls("tf", "reduce_prod", lambda d: reduction(d, SUMMABLE))
calls("tf", "reduce_all reduce_any", lambda d: reduction(d, BOOL))
calls("tf.math", "reduce_std reduce_variance reduce_logsumexp reduce_euclidean_norm", lambda d: reduction(d, REAL))
calls("tf.math", "count_nonzero", lambda d: reduction(d, ANY))
calls("tf", "norm", lambda d: args(x := d.ranked(REAL), ord=d.maybe(1, 2), axis=d.maybe(d.axis(x.rank))))
calls("tf.nn", "moments", lambda d: args(x := d.ranked(REAL), d.axes(x.rank), keepdims=d.flag()))
calls("tf", "argmax argmin", lambda d: args(x := d.ranked(NUMBER), axis=d.given(d.maybe(d.axis(x.rank)), INDEX),
                                            output_type=d.maybe(d.type(INDEX))))
calls("tf.math", "cumsum cumprod", lambda d: args(x := d.ranked(SUMMABLE, 1, 3), axis=d.given(d.axis(x.rank)),
                                                  exclusive=d.flag(), reverse=d.flag()))
calls("tf", "matmul", product)
calls("tf", "tensordot", lambda d: args(x := d.ranked(FLOAT32, 1, 3), d.same(x, [x.shape[-1], *d.shape(0, 1)]), 1))
calls("tf.math", "top_k", lambda d: args(x := d.ranked(NUMBER), d.given(d.integer(0, x.shape[-1]))), "tuple({})")
calls("tf", "sort argsort", lambda d: args(x := d.ranked(REAL + INDEX), axis=d.maybe(d.axis(x.rank)),
                                           direction=d.maybe("ASCENDING", "DESCENDING")))
calls("tf.math", "bincount", lambda d: args(d.tensor(INT32, [d.size()], low=0, high=5), minlength=d.maybe(0, 8),
                                            maxlength=d.maybe(3)))
calls("tf.math", "segment_sum segment_max segment_mean", lambda d: segments(d, counted=False))
calls("tf.math", "unsorted_segment_sum unsorted_segment_max", lambda d: segments(d, counted=True))
calls("tf", "searchsorted", lambda d: args(d.given([0.0, 1.0, 1.0, 5.0], FLOAT32), d.tensor(FLOAT32, [d.size()]),
                                           side=d.maybe("left", "right")))

calls("tf.random", "uniform", lambda d: args(d.given(d.shape(), INDEX), 0, d.integer(1, 9), d.type(FLOAT + INDEX)))
calls("tf.random", "normal truncated_normal", lambda d: args(d.given(d.shape(), INDEX), dtype=d.maybe(d.type(FLOAT))))
calls("tf.random", "shuffle", lambda d: args(d.ranked()))
calls("tf.random", "categorical", lambda d: args(d.ranked(REAL, 2, 2, 1), d.given(d.integer(0, 3)),
                                                 dtype=d.maybe(tf_type("int32"))))
calls("tf.random", "stateless_uniform stateless_normal", lambda d: args(d.given(d.shape()), seed(d)))
calls("tf.random", "split", lambda d: args(seed(d), num=d.maybe(1, 3)))
