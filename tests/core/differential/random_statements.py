"""Statements that seed generators and draw from them."""

import random

import numpy as np


def seed(p):
    return p.pick(p.number(0, 3), p.number(0, 2**32 - 1), [p.number(0, 2**31) for _ in range(p.number(1, 6))])


def make_generator(p):
    return p.pick(
        f"{p.fresh('r')} = np.random.RandomState({seed(p)})",
        f"{p.fresh('r')} = np.random.default_rng({p.pick(seed(p), 2**40 + 5)})",
        f"{p.fresh('r')} = np.random.default_rng({seed(p)})",
        f"{p.fresh('r')} = random.Random({p.pick(p.number(), -(2**40))})",
        f"np.random.seed({seed(p)})",
        f"random.seed({p.number()})",
    )


def size(p):
    return p.pick(None, 0, 1, 3, 7, 40, (2, 3))


def numpy_draw(p, r, is_modern):
    (a, array), count = p.array(), p.pick(1, 5, 5, 30, 12_000)
    weights = [p.number(0, 5) for _ in range(5)]
    whole, dtype = "integers" if is_modern else "randint", p.pick("int8", "uint8", "int16", "int32", "uint32", "int64")
    most = p.pick(1, 2, 10, 100, 256, 30_000, 2**31, 2**32, 2**32 + 1, 2**62)
    draw = p.pick(
        f"random({size(p)})",
        f"random({size(p)}, np.float32)" if is_modern else p.pick("rand()", "rand(2, 2)", "randn(3)", "randn()"),
        f"uniform({p.number()}, {p.pick(10.5, [11, 12, 13])}, {size(p)})",
        f"normal({p.number()}, {p.pick(0.3, [1, 2, 3])}, {size(p)})",
        f"standard_normal({p.pick(size(p), 500)})",
        f"beta({p.pick(0.2, 1, 2.5)}, {p.pick(0.4, 1, 3)}, {size(p)})",
        f"{whole}({most}, size={size(p)})",
        f"{whole}({p.number()}, {most}, {size(p)}, '{dtype}')",
        f"{whole}({p.pick(0, [0, 1, 2])}, [3, 50, 100], dtype='{dtype}')",
        f"{whole}(0, {p.pick('2', '1, endpoint=True')}, size={size(p)}, dtype=bool)",
        f"permutation({p.pick(a, 9, 70)})",
        f"choice({count}, {p.pick(size(p), 300)}, replace={p.pick(True, False)})",
        f"choice({a}, {size(p)}, replace={p.pick(True, False)})",
        f"choice(5, {p.pick(None, 2, 4)}, {p.pick(True, False)}, np.array({weights}) / {sum(weights)})",
    )
    shuffled = p.pick(a, f"{a}.T", f"{a}[1:]") if array.ndim else a
    return f"{r}.shuffle({shuffled})" if p.number(0, 3) == 0 else f"{p.fresh()} = {r}.{draw}"


def python_draw(p, r):
    a, _ = p.array()
    draw = p.pick(
        "random()",
        f"uniform({p.number()}, 12.5)",
        p.pick("gauss(1, 2)", "normalvariate(1, 2)"),
        f"randint({p.number()}, {p.pick(9, 1000, 2**32, 2**50)})",
        f"randrange({p.pick('8', '2, 30', '1, 30, 4', '30, 1, -3')})",
        "choice([3, 1, 4, 15, 9])",
        f"choices(range(4), {p.pick(None, [1, 0, 2.5, 3])}, k=5)",
        f"sample(range({p.pick(6, 21, 22, 85, 86, 400)}), {p.pick(0, 3, 6, 22)})",
    )
    listed = p.fresh("c")
    return p.pick(
        *[f"{p.fresh()} = {r}.{draw}"] * 4, f"{listed} = list(range(9))\n{r}.shuffle({listed})", f"{r}.shuffle({a})"
    )


def stream(p):
    """A generator's name, a draw from it, and the statements that save and restore its state."""
    if p.number(0, 2) == 0:
        r, generator = p.pick(("np.random", np.random.RandomState(0)), ("random", random.Random(0)))
    else:
        r, generator = p.holding(np.random.RandomState | np.random.Generator | random.Random)
    if isinstance(generator, random.Random):
        return lambda: python_draw(p, r), f"_state = {r}.getstate()", f"{r}.setstate(_state)"
    if isinstance(generator, np.random.Generator):
        state = f"{r}.bit_generator.state"
        return lambda: numpy_draw(p, r, True), f"_state = {state}", f"{state} = _state"
    return lambda: numpy_draw(p, r, False), f"_state = {r}.get_state()", f"{r}.set_state(_state)"


def draw(p):
    return stream(p)[0]()


def draw_again(p):
    one_draw, save, restore = stream(p)
    return "\n".join([save, one_draw(), restore, one_draw()])


RANDOM_STATEMENTS = [make_generator, make_generator, *[draw] * 7, draw_again]
