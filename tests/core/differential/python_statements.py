"""Statements that alias and change lists, sets and dicts of whole numbers."""


def numbers(p):
    return [p.number() for _ in range(p.number(1, 4))]


def create(p):
    return f"{p.fresh('c')} = " + p.pick(
        f"{numbers(p)}",
        f"{numbers(p)}",
        f"set({numbers(p)})",
        f"frozenset({numbers(p)})",
        f"dict.fromkeys({numbers(p)}, {p.number()})",
    )


def derive(p):
    c, _ = p.holding(list | set | frozenset | dict)
    return f"{p.fresh('c')} = " + p.pick(
        c, c, c, f"{c}[:]", f"copy.copy({c})", f"copy.deepcopy({c})", f"copy.copy([{c}])[0]", f"([{c}] * 2)[1]"
    )


def change(p, name, value):
    if isinstance(value, list):
        return p.pick(
            f"{name} += {p.pick(numbers(p), tuple(numbers(p)), name, 'range(2)')}",
            f"{name} *= {p.number(0, 2)}",
            f"{name} = {name} + [1]",
            f"{name}[{p.number(-2, 2)}] += 10",
            f"{name}[1:] += [4]",
            f"{name}[:1] = {numbers(p)}",
            f"{name}.{p.pick('sort()', 'reverse()', 'pop()', 'append(5)', 'insert(1, 6)')}",
            f"del {name}[::2]",
        )
    if isinstance(value, dict):
        return p.pick(f"{name} |= {{{p.number()}: 1}}", f"{name} = {name} | {{0: 2}}", f"{name}[{p.number()}] += 1")
    return f"{name} {p.pick('|=', '&=', '-=', '^=')} set({numbers(p)})"


def change_directly(p):
    return change(p, *p.holding(list | set | frozenset | dict))


def change_indirectly(p):
    c, value = p.holding(list | set | frozenset | dict)
    return p.pick(
        f"def _f(_x):\n    {change(p, '_x', value)}\n_f({c})",
        f"for _x in ({c}, {c}):\n    {change(p, '_x', value)}",
        f"_nest = [{c}]\n{change(p, '_nest[0]', value)}",
        f"_twins = copy.deepcopy([{c}, {c}])\n{change(p, '_twins[0]', value)}\n{p.fresh('c')} = _twins[1]",
    )


def change_while_iterating(p):
    c, _ = p.holding(list)
    return p.pick(
        f"for _x in {c}:\n    if _x % 2:\n        {c}.remove(_x)",
        f"for _x in {c}:\n    {c}[-1] = _x + 1",
        f"for _x in {c}:\n    if len({c}) < 6:\n        {c}.append(_x)",
    )


PYTHON_STATEMENTS = [create, derive, derive, change_directly, change_directly, change_indirectly, change_while_iterating]
