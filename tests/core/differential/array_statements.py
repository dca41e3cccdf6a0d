"""Statements that make, alias and change arrays. Each function takes the program so far and gives Python text."""

import math

DTYPES = ["float64", "float64", "float32", "int64", "int64", "int32", "uint8"]


def create(p):
    shape = tuple(p.number(1, 4) for _ in range(p.pick(0, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3, 3)))
    count = math.prod(shape)
    items = f"np.arange(1, {count + 1})"
    if p.number(0, 5) == 0:
        # What is made from a large array is computed only when it is needed.
        items = f"(np.zeros(4_200_000, np.uint8)[:{count}] + {items})"
    return f"{p.fresh()} = {items}.astype('{p.pick(*DTYPES)}').reshape({shape})"


def one_slice(p, size):
    def bound():
        return p.pick("", "", p.number(-size, size))

    return f"{bound()}:{bound()}{p.pick('', '', '', ':2', ':-1')}"


def basic_key(p, array):
    parts = [
        p.pick(":", one_slice(p, size), one_slice(p, size), str(p.number(-size, size - 1)))
        for size in array.shape[: p.number(1, 3)]
    ]
    if not parts or p.number(0, 4) == 0:
        parts.insert(p.number(0, len(parts)), p.pick("...", "None"))
    return ", ".join(parts)


def advanced_key(p, name, array):
    def positions(size, count=2):
        return str([p.number(-size, size - 1) for _ in range(count)])

    each_axis = [p.pick(":", "0", positions(size), positions(size)) for size in array.shape]
    mask = [p.pick(True, False) for _ in range(array.shape[0])]
    return p.pick(f"{name} > {p.number()}", positions(array.shape[0], 3), ", ".join(each_axis), f"np.array({mask})")


def key(p, name, array):
    return advanced_key(p, name, array) if p.number(0, 2) == 0 else basic_key(p, array)


def other_shape(p, array):
    first = p.pick(*[size for size in range(1, array.size + 1) if array.size % size == 0])
    return p.pick("-1", f"{first}, -1", f"-1, {first}", f"{first}, 1, -1", f"-1, 2, {first}")


def relative(p):
    """An expression that may be a view or a copy."""
    a, array = p.array()
    axis = p.number(-array.ndim, array.ndim - 1) if array.ndim else 0
    return p.pick(
        *[f"{a}[{key(p, a, array)}]"] * 7,
        *[f"{a}.reshape({other_shape(p, array)})"] * 5,
        *[f"{a}.T"] * 3,
        a,
        f"{a}.transpose({p.dice.sample(range(array.ndim), array.ndim)})",
        p.pick(f"np.swapaxes({a}, 0, {axis})", f"np.moveaxis({a}, {axis}, 0)"),
        f"{a}.{p.pick('ravel', 'ravel', 'flatten', 'squeeze', 'copy', 'view')}()",
        f"np.{p.pick('asarray', 'array', 'copy', 'ascontiguousarray', 'atleast_2d', 'rot90', 'fliplr', 'ravel')}({a})",
        p.pick(f"np.expand_dims({a}, {axis})", f"np.flip({a}, {axis})", f"np.broadcast_to({a}, {(2, *array.shape)})"),
        p.pick(f"np.array_split({a}, 2, {axis})[{p.number(0, 1)}]", f"np.split({a}, [1])[1]"),
        f"{a}.astype('{p.pick(array.dtype.name, 'float64')}', copy={p.pick(True, False)})",
        f"np.asarray({a}, np.{p.pick(array.dtype.name, 'float32')})",
        p.pick(f"+{a}", f"{a} * 2", f"copy.copy({a})", f"copy.deepcopy([{a}])[0]", f"copy.copy([{a}])[0]"),
        p.pick(f"np.stack([{a}, {a}], {axis})", f"np.concatenate([{a}, {a}], {axis})", f"np.delete({a}, 0, {axis})"),
        p.pick(f"np.zeros_like({a})", f"np.roll({a}, 1)", f"np.repeat({a}, 2, {axis})", f"np.{array.dtype.name}({a})"),
    )


def derive(p):
    return f"{p.fresh()} = {relative(p)}"


def operand(p):
    return p.pick(str(p.number(1, 9)), str(p.number(1, 9)), p.pick("2.5", "0.1"), p.array()[0], relative(p))


def operator(p):
    return p.pick("+=", "+=", "-=", "*=", "/=", "//=", "%=")


def update(p):
    a, array = p.array()
    return f"{p.pick(a, a, f'{a}[{key(p, a, array)}]')} {operator(p)} {operand(p)}"


def assign(p):
    a, array = p.array()
    return p.pick(
        f"{a}[{basic_key(p, array)}] = {operand(p)}",
        # Before release 2, NumPy reads such values while it overwrites them.
        f"{a}[{advanced_key(p, a, array)}] = np.array({operand(p)})",
        f"({relative(p)})[{p.pick('0', '...')}] = {operand(p)}",
    )


def change_by_call(p):
    a, array = p.array()
    target, mask = p.pick(a, a, relative(p)), f"{a} > {p.number()}"
    return p.pick(
        f"np.{p.pick('add', 'multiply', 'maximum', 'divide')}({p.pick(a, operand(p))}, {operand(p)}, out={target})",
        f"{p.fresh()} = np.{p.pick('negative', 'square', 'abs')}({a}, {target})",
        f"np.clip({a}, 2, 5, out={a})",
        f"({target}).fill({p.number(0, 9)})",
        f"({target}).sort({p.pick('', 'axis=0')})",
        f"np.{p.pick('putmask', 'place')}({a}, {mask}, {p.pick('0', '[7, 8, 9]')})",
        f"np.copyto({target}, {operand(p)})",
        f"np.copyto({a}, {operand(p)}, where={mask})",
        f"{a}.put([0, -1], {p.pick('4', '[5, 6]')})",
        f"{a}.shape = {other_shape(p, array)}",
    )


def change_indirectly(p):
    (a, _), (b, _) = p.array(), p.array()
    change = p.pick(f"_x {operator(p)} {p.number(1, 5)}", f"_x[...] = {p.number(0, 9)}", "_x = _x + 1")
    return p.pick(
        f"def _f(_x):\n    {change}\n    return _x\n{p.fresh()} = _f({relative(p)})",
        f"for _x in {p.pick(a, f'{a}.T', f'({a}, {b})')}:\n    {change}",
        f"for _i, _x in enumerate({a}):\n    {a}[_i] = _x * 2",
        f"for _i in range(1, len({a})):\n    {a}[_i] += {a}[_i - 1]",
        f"for _x in {a}:\n    {a}[-1] += _x",
        f"_d = {{'x': {a}, 'y': [{b}]}}\n_d['x'] {operator(p)} 2\n_d['y'][0] {operator(p)} 3",
        f"class _Box:\n    pass\n_box = _Box()\n_box.x = {a}\n_box.x {operator(p)} 2",
        f"{a}[0], {a}[-1] = {a}[-1], {a}[0]",
        f"{p.fresh()} = {a}.ravel()[0]\n_x = a{p.count}\n_x += 1",
    )


ARRAY_STATEMENTS = [create, *[derive] * 5, *[update] * 2, *[assign] * 2, *[change_by_call] * 2, *[change_indirectly] * 2]
