"""What a notebook expects of IPython. Shapescope writes each magic as a call of `_shapescope_magic`."""
from __future__ import annotations

import builtins
import os
import re
import subprocess
import sys

_INSTALLING = re.compile(r"\s*(sudo\s+)?(\S*python\S*\s+-m\s+|uv\s+)?(pip3?|conda|mamba|apt|apt-get)\b")


def _expanded(text: str, names: dict[str, object]) -> str:
    def value(match: re.Match[str]) -> str:
        return str(names.get(match[1] or match[2], match[0]))

    return re.sub(r"\$(\w+)|\{(\w+)\}", value, text)


def _magic(name: str, arguments: str, is_assigned: bool) -> list[str] | None:
    """Runs those that later cells may depend on. Nothing is installed."""
    caller = sys._getframe(1)
    arguments = _expanded(arguments, {**caller.f_globals, **caller.f_locals}).strip()
    if name in ("mkdir", "cp", "mv", "rm", "ls"):
        name, arguments = "system", f"{name} {arguments}"
    if name == "system" and not _INSTALLING.match(arguments):
        result = subprocess.run(arguments, shell=True, stdout=subprocess.PIPE if is_assigned else None, text=True)
        return result.stdout.splitlines() if is_assigned else None
    if name == "cd":
        os.chdir(os.path.expanduser(arguments.strip("'\"") or "~"))
    elif name == "env" and (setting := re.fullmatch(r"(\w+)[= ]\s*(.*)", arguments)):
        os.environ[setting[1]] = setting[2]
    return None


class _Shell:
    """Stands for IPython in code that was exported from a notebook."""

    def __getattr__(self, name: str) -> object:
        return lambda *args, **kwargs: None


def provide(names: dict[str, object], text: str) -> None:
    """`names` are the script's globals. Libraries must not find `get_ipython`, or they would draw widgets."""
    vars(builtins)["_shapescope_magic"] = _magic
    if "get_ipython" in text:
        names["get_ipython"] = _Shell
    if "display(" in text:
        names["display"] = lambda *objects, **_: print(*objects, sep="\n")
