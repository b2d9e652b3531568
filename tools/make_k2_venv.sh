#!/usr/bin/env bash
# Create .venv-k2, for tests and benchmarks against k2, and print the path of its Python.
# The last k2 on PyPI needs torch 1.13 and CPython 3.9, so it cannot join the main environment.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv-k2
wanted=$(cksum <"${BASH_SOURCE[0]}")
uv() { "${ESPNET_EXT_VENV:-$root/.venv}/bin/python" -m uv "$@"; }

if [[ ! -f $venv/.installed || $(<"$venv/.installed") != "$wanted" ]]; then
    "$root/tools/make_venv.sh"
    echo "Installing k2 into $venv (about 3 GB)" >&2
    uv venv --quiet --clear --no-project --python "$("$root/tools/find_python.sh" 3.9)" "$venv"
    uv pip install --quiet --python "$venv/bin/python" \
        torch==1.13.1 "numpy<2" numba==0.60.0 graphviz pip pytest
    # All of k2's wheels claim to suit any Python 3. The hash picks the one built for 3.9.
    echo "k2==1.23.4 --hash=sha256:e483092fc06bbf211827474e17d71c3acee8a37ddbee32cbf2706bf179f2fa19" >"$venv/k2.txt"
    "$venv/bin/python" -m pip install --quiet --no-deps --requirement "$venv/k2.txt" >&2
    echo "$wanted" >"$venv/.installed"
fi
echo "$venv/bin/python"
