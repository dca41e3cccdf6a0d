"""The `shapescope` command that a wheel brings."""

import os
import sys

from ._native import FOLDER


def main() -> None:
    os.execv(FOLDER / "shapescope", ["shapescope", *sys.argv[1:]])


if __name__ == "__main__":
    main()
