#!/usr/bin/env bash
# Installs a build into an empty folder, and uses the programs, the completion and the CMake package from there.
set -euxo pipefail
build=$1
example=$(cd "$(dirname "$0")" && pwd)/example
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

cmake --install "$build" --prefix "$folder/usr" >/dev/null
export PATH=$folder/usr/bin:$PATH
printf 'import tensorflow as tf\nds = tf.data.Dataset.range(5).batch(3)\n' >five.py
shapescope convert five.py --output five.toml
[[ $(shapescope run five.toml) == *"2 elements"* ]]
if [[ -e $build/python ]]; then
    [[ $(PYTHONPATH=usr/lib/python3/dist-packages /usr/bin/python3 -B -m shapescope run five.toml) == *"2 elements"* ]]
fi
if [[ -e $build/bin/shapescope-gui ]]; then
    QT_QPA_PLATFORM=offscreen shapescope-gui five.toml --screenshot window.png
    [[ -s window.png && -s usr/share/applications/shapescope.desktop ]]
fi

source usr/share/bash-completion/completions/shapescope
COMP_WORDS=(shapescope c) COMP_CWORD=1
_shapescope
[[ ${COMPREPLY[*]} == "check convert" ]]
COMP_WORDS=(shapescope run --sh) COMP_CWORD=2
_shapescope
[[ ${COMPREPLY[*]} == "--show --shard" ]]

for flag in $(for command in run convert; do shapescope $command --help; done | grep -oE -- '--[a-z]+' | grep -v help); do
    grep -qF -- "\\-\\-${flag#--}" usr/share/man/man1/shapescope.1
done

# Nothing behind the door is installed, and what is installed needs nothing else.
headers=usr/include/shapescope
[[ $(cd $headers && find core -mindepth 1 -type d | sort | xargs) == "core/base core/inspect core/tensor" ]]
(cd $headers && find core -name '*.h' -printf '#include <%p>\n') | c++ -std=c++20 -fsyntax-only -I$headers -xc++ -

cmake -S "$example" -B example -G Ninja -DCMAKE_PREFIX_PATH="$folder/usr" >/dev/null
cmake --build example
[[ $(example/iterate five.toml) == $'int64 [3]\nint64 [2]' ]]
[[ $(example/epochs five.toml) == $'epoch 0: 2 elements\nepoch 1: 2 elements' ]]
