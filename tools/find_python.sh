#!/usr/bin/env bash
# find_python.sh VERSION prints the path of such a Python. It installs one if the machine has none.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

"python$1" -c 'import sys; print(sys.executable)' 2>/dev/null && exit
compgen -G "${PYENV_ROOT:-$HOME/.pyenv}/versions/$1.*/bin/python" | tail -n 1 | grep . && exit
if command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$root/.venv-python$1" --channel conda-forge "python=$1" >&2
    echo "$root/.venv-python$1/bin/python"
else
    python3 -m venv "$root/.venv-uv"
    "$root/.venv-uv/bin/pip" install --quiet uv >&2
    "$root/.venv-uv/bin/uv" python install --no-bin "$1" >&2
    "$root/.venv-uv/bin/uv" python find --no-project "$1"
fi
