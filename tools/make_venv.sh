#!/usr/bin/env bash
# Create .venv, or update it after pyproject.toml has changed. Needs no root.
# PYTHON chooses the interpreter. ESPNET_EXT_VENV names another folder.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=${ESPNET_EXT_VENV:-$root/.venv}
python=${PYTHON:-python3}
wanted="$root $(cksum <"$root/pyproject.toml")"
is_current() { [[ -f $venv/.installed && $(<"$venv/.installed") == "$wanted" ]]; }
fail() {
    echo "error: $*" >&2
    exit 1
}

is_current && exit 0
mkdir -p "$venv"
exec 9>"$venv/.installing" # not .lock, which uv takes
flock 9
is_current && exit 0 # another run may have finished it meanwhile

echo "Installing into $venv (about 5 GB, a few minutes)" >&2
if [[ ! -x $venv/bin/pip ]]; then
    "$python" -c 'import sys; sys.exit(not (3, 11, 4) <= sys.version_info < (3, 14))' ||
        fail "espnet_ext needs Python 3.11.4 to 3.13; name one with PYTHON=..."
    "$python" -m venv "$venv" || fail "$python cannot make a virtual environment (Debian: python3-venv)"
fi
# uv, because newer releases of pip refuse one of ESPnet's dependencies.
"$venv/bin/python" -m pip install --quiet --disable-pip-version-check uv >&2 ||
    fail "pip cannot install uv; is a package index reachable?"
# No --upgrade: a build of torch that the user chose, such as 2.11.0+cu126, meets the pin and stays.
"$venv/bin/python" -m uv pip install --quiet --python "$venv/bin/python" --editable "${root}[test]" ||
    fail "the installation failed, for the reason above"
echo "$wanted" >"$venv/.installed"
