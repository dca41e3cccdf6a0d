"""Prints seeded random programs that alias and change arrays and containers, with what CPython makes of them.

    programs.py FIRST_SEED COUNT

Each line is JSON: the program, and either the arrays that it ends with or that its last statement raises.
A program grows by running candidate statements, and keeps those that work.
"""

import json
import os
import random
import sys
import warnings

# NumPy 1 then treats Python's numbers as NumPy 2 does.
os.environ["NPY_PROMOTION_STATE"] = "weak"

import numpy as np  # noqa: E402
from array_statements import ARRAY_STATEMENTS  # noqa: E402
from python_statements import PYTHON_STATEMENTS  # noqa: E402
from random_statements import RANDOM_STATEMENTS  # noqa: E402

PRELUDE = ["import copy", "import random", "import numpy as np"]


class Program:
    def __init__(self, seed):
        self.dice = random.Random(seed)
        self.lines = [*PRELUDE, f"np.random.seed({seed})", f"random.seed({seed})"]
        self.count = 0
        self.replay()

    def replay(self):
        self.names = {}
        exec("\n".join(self.lines), self.names)

    def attempt(self, statement):
        """Keeps the statement if it works; else gives what it raises."""
        try:
            exec(statement, self.names)
        except Exception as error:
            self.replay()
            return error
        self.lines.append(statement)
        return None

    def pick(self, *options):
        return self.dice.choice(options)

    def number(self, low=-3, high=9):
        return self.dice.randint(low, high)

    def fresh(self, prefix="a"):
        self.count += 1
        return f"{prefix}{self.count}"

    def holding(self, kind):
        """A variable of that type; raises IndexError if there is none."""
        name = self.dice.choice([key for key, value in self.names.items() if isinstance(value, kind) and key[0] != "_"])
        return name, self.names[name]

    def array(self):
        return self.holding(np.ndarray)

    def observations(self):
        for name, value in self.names.items():
            if name[0] == "_":
                continue
            if isinstance(value, np.ndarray | np.generic | int | float):
                yield f"np.array({name})"
            elif isinstance(value, list):
                yield f"np.array({name} + [0])"
            elif isinstance(value, set | frozenset):
                yield f"np.array(sorted({name}) + [0])"
            elif isinstance(value, dict):
                yield f"np.array(list({name}) + list({name}.values()) + [0])"


def describe(array):
    return {"dtype": array.dtype.name, "shape": array.shape, "bytes": array.tobytes().hex()}


def generate(seed):
    program = Program(seed)
    families = program.pick(
        [ARRAY_STATEMENTS],
        [ARRAY_STATEMENTS],
        [ARRAY_STATEMENTS, RANDOM_STATEMENTS],
        [ARRAY_STATEMENTS, PYTHON_STATEMENTS],
        [ARRAY_STATEMENTS, PYTHON_STATEMENTS, RANDOM_STATEMENTS, RANDOM_STATEMENTS],
    )
    program.attempt(ARRAY_STATEMENTS[0](program))
    length = len(program.lines) + program.number(5, 14)
    while len(program.lines) < length:
        try:
            statement = program.pick(*program.pick(*families))(program)
        except (IndexError, ValueError):
            continue
        error = program.attempt(statement)
        if "Cannot cast ufunc" in str(error) and program.number(0, 9) == 0:
            return {"seed": seed, "code": "\n".join([*program.lines, statement]), "raises": True}
    observed = list(program.observations())
    code = "\n".join([*program.lines, f"result = ({', '.join(observed)},)"])
    return {"seed": seed, "code": code, "arrays": [describe(eval(text, program.names)) for text in observed]}


if __name__ == "__main__":
    # What NumPy warns of, such as a division by zero, depends on its release or on the processor.
    warnings.simplefilter("error")
    warnings.filterwarnings("ignore", "NPY_PROMOTION_STATE")
    first, count = map(int, sys.argv[1:])
    for each in range(first, first + count):
        print(json.dumps(generate(each)))
