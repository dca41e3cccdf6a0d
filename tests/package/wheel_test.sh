#!/usr/bin/env bash
# Builds a wheel from this repository's last commit, and tests it in a fresh environment of each Python that is named.
# The first needs pip and scikit-build-core, and all need NumPy: wheel_test.sh PYTHON...
set -euxo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
unset PYTHONPATH

"$1" -m pip wheel --quiet --no-index --no-deps --no-build-isolation "git+file://$root"
for python in "$@"; do
    "$python" -m venv --clear --system-site-packages fresh
    fresh/bin/pip install --quiet --no-index shapescope-*.whl
    [[ $(fresh/bin/shapescope --version) == shapescope* ]]
    fresh/bin/python -B -m unittest discover -s "$root/tests/python"
done
