"""The list of recipes. Each writes one call, expression or pipeline from a Draw."""
from collections.abc import Callable

from generator.draw import Draw

Writer = Callable[[Draw], str]

EXPRESSIONS: dict[str, Writer] = {}  # bodies of mapped functions
PIPELINES: dict[str, Writer] = {}  # statements that leave a dataset in `ds`


def add(table: dict[str, Writer], name: str, writer: Writer) -> None:
    while name in table:
        name += "'"
    table[name] = writer


def form(name: str, writer: Writer) -> None:
    add(EXPRESSIONS, name, writer)


def calls(module: str, functions: str, argument_writer: Writer, wrapper: str = "{}") -> None:
    """A recipe for each of the space-separated functions, whose call is put into `wrapper`."""
    def writer_for(name: str) -> Writer:
        return lambda draw: wrapper.format(f"{name}({argument_writer(draw)})")

    for function in functions.split():
        form(f"{module}.{function}", writer_for(f"{module}.{function}"))
