"""Ragged and sparse tensors, and sets."""
from generator.draw import BOOL, INDEX, INT32, INT64, STRING, USUAL, Draw, arguments as args
from generator.recipes import calls, form

NUMERIC = USUAL[:3]


def partition(d: Draw, kind: str) -> str:
    lengths = [d.size() % 3 for _ in range(d.size())]
    splits = [sum(lengths[:i]) for i in range(len(lengths) + 1)]
    rows = {"row_lengths": lengths, "row_splits": splits, "row_starts": splits[:-1], "row_limits": splits[1:],
            "value_rowids": [row for row, length in enumerate(lengths) for _ in range(length)]}[kind]
    return args(d.tensor(USUAL, [sum(lengths), *d.shape(0, 1)]), d.given(rows, INDEX))


def sets(d: Draw) -> str:
    rows = d.shape(1, 2, least=1)
    x = d.tensor((*INDEX, "string"), [*rows, d.size()], low=0, high=4)
    return args(x, d.same(x, [*rows, d.size()], low=0, high=4) if d.chance(0.7) else d.sparse([x.dtype], [*rows, 3]))


for kind_of_rows in ("row_lengths", "row_splits", "row_starts", "row_limits", "value_rowids"):
    calls("tf.RaggedTensor", f"from_{kind_of_rows}", lambda d, kind=kind_of_rows: partition(d, kind))
calls("tf.RaggedTensor", "from_tensor", lambda d: args(x := d.ranked(USUAL, 2, 3), **d.pick(
    {}, {"lengths": [d.integer(0, x.shape[1]) for _ in range(x.shape[0])]}, {"padding": 0} if x.rank == 2 else {})))
calls("tf.RaggedTensor", "from_sparse", lambda d: args(d.sparse(shape=[d.size(1), 1])))
calls("tf.ragged", "range", lambda d: args(*[d.tensor(INT32, d.pick([], [2]), high=5) for _ in range(d.pick(1, 2))]))
calls("tf.ragged", "stack", lambda d: args([x := d.ranked(USUAL, 1, 2), d.same(x, [d.size() for _ in x.shape])]))
calls("tf.ragged", "boolean_mask", lambda d: args(x := d.ranked(USUAL, 1, 3), d.tensor(BOOL, x.shape[:d.pick(1, 2)])))
calls("tf.ragged", "map_flat_values", lambda d: f"tf.negative, {d.ragged(NUMERIC)}")
form("tf.ragged.constant", lambda d: d.ragged_literal(d.dtype(), d.shape(3, 3, least=1), d.pick(1, 2)))
for member in ("values", "flat_values", "row_splits", "row_lengths()", "value_rowids()", "nrows()", "bounding_shape()",
               "to_tensor()", "to_sparse()", "merge_dims(0, 1)", "row_starts()"):
    form(f"ragged.{member}", lambda d, member=member: f"{d.ragged()}.{member}")
form("ragged.to_tensor", lambda d: "{}.to_tensor({})".format(x := d.ragged(), args(
    default_value=d.maybe(d.value(x.dtype)), shape=d.maybe([d.pick(None, 1, 4) for _ in x.shape]))))
form("ragged subscript", lambda d: "{}[{}]".format(d.ragged(), d.pick(
    "0", "-1", "1:", ":, :2", ":, -1:", ":, ::-1", "0, 0", ":, 0", "5", "..., :1", ":, None", "::2")))
form("ragged arithmetic", lambda d: "{} {} {}".format(x := d.ragged(NUMERIC), d.pick("+", "*", "-", ">"), d.pick(
    x, 2, d.same(x, [x.shape[0]] + [1] * (x.rank - 1)))))
calls("tf", "abs size rank zeros_like identity", lambda d: args(d.ragged(NUMERIC)))
calls("tf", "cast", lambda d: args(d.pick(d.ragged, d.sparse)(INDEX), d.type(USUAL)))
calls("tf", "reduce_sum reduce_max reduce_mean", lambda d: args(x := d.ragged(NUMERIC), axis=d.maybe(d.axis(x.rank))))
calls("tf", "concat stack", lambda d: args([x := d.ragged(), x], d.axis(x.rank)))
calls("tf", "expand_dims", lambda d: args(x := d.ragged(), d.axis(x.rank + 1)))
calls("tf", "gather", lambda d: args(x := d.ragged(), d.tensor(INDEX, d.shape(0, 1), low=0, high=x.shape[0] - 1)))
calls("tf", "tile", lambda d: args(x := d.ragged(), [d.integer(1, 2) for _ in x.shape]))
calls("tf", "reshape", lambda d: args(d.pick(d.ragged, d.sparse)(), [-1]))
calls("tf.strings", "length lower split", lambda d: args(d.ragged(STRING)))
calls("tf.strings", "reduce_join", lambda d: args(d.ragged(STRING), axis=-1, separator=" "))

calls("tf", "SparseTensor", lambda d: args(d.given([[0, 1], [1, d.integer(0, 2)]], INT64), d.tensor(USUAL, [2]),
                                           d.given([2, 3], INT64)))
for member in ("indices", "values", "dense_shape"):
    form(f"sparse.{member}", lambda d, member=member: f"{d.sparse()}.{member}")
calls("tf.sparse", "to_dense", lambda d: args(x := d.sparse(), default_value=d.maybe(d.value(x.dtype))))
calls("tf.sparse", "from_dense", lambda d: args(d.ranked((*USUAL, "string"))))
calls("tf.sparse", "reorder transpose", lambda d: args(d.sparse()))
calls("tf.sparse", "reshape", lambda d: args(x := d.sparse(), d.given(d.pick([-1], [x.shape[-1], -1], [5]), INT64)))
calls("tf.sparse", "expand_dims reduce_sum", lambda d: args(x := d.sparse(NUMERIC), axis=d.maybe(d.axis(x.rank))))
calls("tf.sparse", "concat", lambda d: args(d.pick(0, -1), [x := d.sparse(), d.sparse([x.dtype], x.shape)]))
calls("tf.sparse", "slice", lambda d: args(x := d.sparse(), [0] * x.rank, [d.integer(1, 3) for _ in x.shape]))
calls("tf.sparse", "reset_shape", lambda d: args(x := d.sparse(), d.maybe([n + d.integer(0, 1) for n in x.shape])))
calls("tf.sparse", "fill_empty_rows", lambda d: args(x := d.sparse(shape=d.shape(2, 2, least=1)), d.value(x.dtype)))
calls("tf", "one_hot", lambda d: args(d.ragged(INDEX), d.integer(1, 4)))
calls("tf", "shape size", lambda d: args(d.sparse()))
calls("tf.sets", "intersection union difference", sets)
calls("tf.sets", "size", lambda d: args(d.sparse(INDEX, d.shape(2, 3, least=1))))
