#!/usr/bin/env python3
"""Runs clang-tidy on the sources that have changed since they last passed.

Nearly all of clang-tidy's time goes into library headers, so the sources of one folder are joined and checked as one
unit. Those whose private names clash with a neighbour's are checked again in a smaller unit.
"""
import argparse
import bisect
import functools
import hashlib
import itertools
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PASSED = Path.home() / ".cache/shapescope-tidy"
SOURCES_PER_UNIT = 30


@dataclass(frozen=True)
class Source:
    path: Path
    flags: tuple[str, ...]
    precompiled: str  # the header that the build puts in front of it


@functools.cache
def own_includes(path: Path) -> list[Path]:
    names = re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE)
    return [ROOT / name for name in names if (ROOT / name).exists()]


@functools.cache
def tool_identity() -> bytes:
    version = subprocess.run(["clang-tidy", "--version"], capture_output=True, check=True).stdout
    return version + (ROOT / ".clang-tidy").read_bytes() + Path(__file__).read_bytes()


def stamp(source: Source) -> Path:
    """A file whose name changes with anything that could change the verdict."""
    files = [source.path]
    for path in files:
        files += [header for header in own_includes(path) if header not in files]
    content = b"".join(path.read_bytes() for path in files) + " ".join(source.flags).replace(str(ROOT), "").encode()
    return PASSED / hashlib.sha256(tool_identity() + content).hexdigest()


def sources_of(build: Path) -> list[Source]:
    sources: dict[Path, Source] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        unit, command = Path(entry["file"]), re.sub(r"-isystem +", "-isystem", entry["command"])
        flags = tuple(flag for flag in shlex.split(command) if re.match(r"-(D|I|isystem|std=|fPIC)", flag))
        precompiled = re.search(r"-include (\S+)", command)
        for path in own_includes(unit) if unit.parent.name == "Unity" else [unit]:
            if path.suffix == ".cpp" and not path.is_relative_to(build):
                sources[path] = Source(path, flags, precompiled[1] if precompiled else "")
    return [sources[path] for path in sorted(sources, key=lambda path: (path.parent, path.name))]


def check(unit: list[Source]) -> list[str]:
    """The findings in these sources and their headers."""
    text = f'#include "{unit[0].precompiled}"\n' if unit[0].precompiled else ""
    first_lines = []
    for number, source in enumerate(unit):
        text += f"#undef main\n#define main main{number}\n"
        first_lines.append(text.count("\n") + 1)
        text += source.path.read_text()
    flags = dict.fromkeys(flag for source in unit for flag in source.flags)
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as joined:
        joined.write(text)
        joined.flush()
        done = subprocess.run(["clang-tidy", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", joined.name, "--",
                               "-ferror-limit=0", "-w", *flags], capture_output=True, text=True)

    def original_place(match: re.Match[str]) -> str:
        index = max(bisect.bisect(first_lines, int(match[1])) - 1, 0)
        return f"{unit[index].path}:{int(match[1]) - first_lines[index] + 1}"

    output = re.sub(rf"{re.escape(joined.name)}:(\d+)", original_place, done.stdout)
    findings = [part for part in re.split(r"(?m)^(?=(?:\S+ )?(?:error|warning): )", output) if part.strip()]
    if done.returncode != 0 and not findings:
        return [f"clang-tidy failed on {unit[0].path.parent}:\n{done.stderr}"]

    errors = [finding for finding in findings if "[clang-diagnostic-error]" in finding]
    again: list[Source] = []
    if errors and len(unit) > 1:
        # An error inside a header belongs to the source that its notes lead back to.
        places = [re.search("|".join(re.escape(f"{source.path}:") for source in unit), error) for error in errors]
        blamed = {place[0] for place in places if place}
        again = [source for source in unit if f"{source.path}:" in blamed or None in places]
        if again == unit:
            return check(unit[:len(unit) // 2]) + check(unit[len(unit) // 2:])
        findings = [finding for finding in findings if finding not in errors and not finding.startswith(tuple(blamed))]
    if not findings:
        for source in set(unit) - set(again):
            stamp(source).touch()
    return findings + (check(again) if again else [])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=lambda text: Path(text).resolve(), help="a folder in which the project is built")
    parser.add_argument("paths", type=lambda text: Path(text).resolve(), nargs="*", default=[ROOT],
                        help="the files or folders to check; by default, all")
    options = parser.parse_args()

    PASSED.mkdir(parents=True, exist_ok=True)
    sources = [source for source in sources_of(options.build) if any(map(source.path.is_relative_to, options.paths))]
    changed = [source for source in sources if not stamp(source).exists()]
    folders = [list(group) for _, group in itertools.groupby(changed, lambda source: source.path.parent)]
    units = [folder[i:i + SOURCES_PER_UNIT] for folder in folders for i in range(0, len(folder), SOURCES_PER_UNIT)]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        findings = dict.fromkeys(itertools.chain.from_iterable(pool.map(check, sorted(units, key=len, reverse=True))))
    print("".join(findings).replace(f"{ROOT}/", ""), end="")
    print(f"clang-tidy: {len(findings)} findings in {len(changed)} sources; {len(sources) - len(changed)} unchanged")
    return 1 if findings or not sources else 0


if __name__ == "__main__":
    sys.exit(main())
