#!/usr/bin/env bash
# find_python.sh VERSION prints the path of such a Python, for the test lanes that need another one.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
uv() { "${ESPNET_EXT_VENV:-$root/.venv}/bin/python" -m uv "$@"; }

uv python find --no-project "$1" 2>/dev/null && exit
compgen -G "${PYENV_ROOT:-$HOME/.pyenv}/versions/$1.*/bin/python" | tail -n 1 | grep . && exit
if command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$root/.venv-python$1" --channel conda-forge "python=$1" >&2
    echo "$root/.venv-python$1/bin/python"
else
    uv python install --no-bin "$1" >&2
    uv python find --no-project "$1"
fi
