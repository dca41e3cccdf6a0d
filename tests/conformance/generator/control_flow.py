"""Branches, loops and assertions, as calls and as the Python statements that AutoGraph rewrites."""
from generator.draw import BOOL, INT32, USUAL, Draw, Tensor, arguments as args
from generator.recipes import form

NUMERIC = USUAL[:3]


def changed(d: Draw, name: object) -> str:
    """An expression that keeps the type of its operand, or changes its sizes, rank or dtype."""
    return d.pick(*[f"{name} + 1", f"{name} * 2"] * 3, f"tf.concat([{name}, {name}], 0)", f"{name}[:1]", f"{name}[None]",
                  f"tf.reshape({name}, [-1])", d.unless_slip(f"-{name}", f"tf.cast({name}, tf.float64)", "None", "1"))


def count(d: Draw) -> Tensor:
    return d.tensor(INT32, [], low=0, high=3)


def function(d: Draw, body: str, **operands: Tensor) -> str:
    lines = "".join(f"\n    {line}" for line in body.splitlines())
    name = d.define(f"def step({', '.join(operands)}):{lines}", "step")
    return f"{name}({args(*operands.values())})"


def while_loop(d: Draw) -> str:
    x = d.ranked(NUMERIC, 1, 2)
    loose = d.pick([None] * x.rank, None, [None, *x.shape[1:]])
    invariants = d.pick("", f", shape_invariants=[tf.TensorShape([]), tf.TensorShape({loose})]")
    most = d.pick("", "", ", maximum_iterations=2")
    return f"tf.while_loop(lambda i, v: i < {count(d)}, lambda i, v: (i + 1, {changed(d, 'v')}), [0, {x}]{invariants}{most})"


def map_fn(d: Draw) -> str:
    x = d.ranked(NUMERIC, 1, 3)
    return "tf.map_fn(lambda v: {}, {}{})".format(*d.pick(
        (changed(d, "v"), x, ""), (changed(d, "v"), x, ""), ("tf.size(v)", x, ", fn_output_signature=tf.int32"),
        ("v[0] + v[1]", (x, x), f", fn_output_signature=tf.{x.dtype}"), ("(v, v > 0)", x, f", dtype=(tf.{x.dtype}, tf.bool)")))


def tensor_array(d: Draw) -> str:
    x = d.ranked(NUMERIC, 0, 2)
    options = d.pick("size=n", "size=0, dynamic_size=True", f"size=3, element_shape={x.shape}")
    return function(d, f"array = tf.TensorArray(tf.{x.dtype}, {options})\nfor i in tf.range(n):\n"
                       f"    array = array.write(i, {changed(d, 'x')})\nreturn array.{d.pick('stack', 'stack', 'size')}()",
                    x=x, n=d.tensor(INT32, [], low=1, high=3))


def statements(name: str, template: str) -> None:
    form(name, lambda d: function(d, template.format(changed(d, "x"), changed(d, "x")), x=d.ranked(NUMERIC, 1, 2),
                                  n=count(d)))


def assertion(name: str) -> None:
    form(f"tf.debugging.{name}", lambda d: function(
        d, f"with tf.control_dependencies([tf.debugging.{name}(x, y)]):\n    return tf.identity(x)",
        x=(x := d.ranked(NUMERIC, 0, 1)), y=d.same(x, d.pick([], x.shape))))


for _ in range(2):
    form("tf.cond", lambda d: f"tf.cond({d.tensor(BOOL, [])}, lambda: {changed(d, x := d.ranked(NUMERIC))}, "
                              f"lambda: {changed(d, x)})")
    form("tf.while_loop", while_loop)
    form("tf.map_fn", map_fn)
form("tf.switch_case", lambda d: f"tf.switch_case({count(d)}, [lambda: {(x := d.ranked(NUMERIC))}, "
                                 f"lambda: {changed(d, x)}])")
form("tf.case", lambda d: f"tf.case([({d.tensor(BOOL, [])}, lambda: {(x := d.ranked(NUMERIC))})], "
                          f"default=lambda: {changed(d, x)})")
form("tf.scan", lambda d: f"tf.scan(lambda s, v: s + v, {d.ranked(NUMERIC, 1, 3, least=1)})")
form("tf.foldl", lambda d: f"tf.foldl(lambda s, v: s + v, {d.ranked(NUMERIC, 1, 3, least=1)})")
form("tf.TensorArray", tensor_array)
statements("if", "if n > 1:\n    x = {}\nreturn x")
statements("if else", "if n > 0 and not n > 2:\n    y = {}\nelif n == 0 or n == 5:\n    y = x\nelse:\n    y = {}\nreturn y")
statements("if return", "if n % 2 == 0:\n    return {}\nreturn {}")
statements("if expression", "return {} if n > 1 else {}")
statements("if on rank", "if x.shape.rank == 1:\n    return {}\nreturn {}")
statements("while", "while n > 0:\n    x = {}\n    n -= 1\nreturn x, n")
statements("for range", "for i in tf.range(n):\n    x = {}\nreturn x")
statements("for break", "for i in tf.range(5):\n    if i == n:\n        break\n    if i == 0:\n        continue\n"
                        "    x = {}\nreturn x")
statements("for rows", "total = tf.zeros([], x.dtype)\nfor row in x:\n    total += tf.reduce_sum(row)\nreturn total")
statements("for unrolled", "parts = []\nfor i in range(2):\n    x = {}\n    parts.append(x)\nreturn tuple(parts)")
statements("unpacking", "first, second = x\nreturn second")
statements("tf.name_scope", "with tf.name_scope('part'):\n    return {}")
statements("tf.debugging.Assert", "tf.debugging.Assert(n < 3, [n])\nreturn {}")
statements("tf.debugging.assert_rank", "tf.debugging.assert_rank(x, 1)\nreturn {}")
statements("tf.debugging.assert_positive", "tf.debugging.assert_positive(n)\nreturn {}")
for comparison in ("equal", "none_equal", "less", "less_equal", "greater", "greater_equal"):
    assertion(f"assert_{comparison}")
