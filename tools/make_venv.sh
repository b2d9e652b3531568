#!/usr/bin/env bash
# Create .venv, or update it after pyproject.toml has changed. Needs no root.
# PYTHON names the interpreter, of the version in .python-version. ESPNET_EXT_VENV names another folder.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=${ESPNET_EXT_VENV:-$root/.venv}
version=$(<"$root/.python-version")
wanted="$root $(cat "$root/pyproject.toml" "${BASH_SOURCE[0]}" | cksum)"
is_current() { [[ -f $venv/.installed && $(<"$venv/.installed") == "$wanted" ]]; }
has_version() { [[ $("$1" --version 2>/dev/null) == "Python $version".* ]]; }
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
if [[ -x $venv/bin/python ]] && ! has_version "$venv/bin/python"; then
    [[ -f $venv/.installed ]] || fail "$venv is not an environment of Python $version"
    rm -rf "${venv:?}"/{bin,lib,pyvenv.cfg} # this script made it, for an earlier release
fi
if [[ ! -x $venv/bin/pip ]]; then
    python=${PYTHON:-$("$root/tools/find_python.sh" "$version")}
    has_version "$python" || fail "espnet_ext needs Python $version, and $python is not that"
    "$python" -m venv "$venv" || fail "$python cannot make a virtual environment (Debian: python3-venv)"
fi
# uv, because pip refuses ESPnet on Python 3.14, which its metadata does not list yet.
"$venv/bin/python" -m pip install --quiet --disable-pip-version-check uv >&2 ||
    fail "pip cannot install uv; is a package index reachable?"
# No --upgrade: a build of torch that the user chose, such as 2.14.1+cu126, meets the pin and stays.
# Where Python may not write bytecode, as in many containers, each command would compile torch again.
"$venv/bin/python" -m uv pip install --quiet --compile-bytecode --python "$venv/bin/python" \
    --editable "${root}[test]" || fail "the installation failed, for the reason above"
"$venv/bin/python" -m compileall -q "$root/espnet_ext"
echo "$wanted" >"$venv/.installed"
