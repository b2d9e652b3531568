#!/usr/bin/env bash
# tests/run.sh [PYTEST ARGUMENTS]        all tests, in .venv
# tests/run.sh --k2 [PYTEST ARGUMENTS]   the engines against the real k2, in .venv-k2
# tests/run.sh --slurm [PYTEST ARGUMENTS]   slurm.pl on a real Slurm, which must be installed
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cd "$root"
tools/make_venv.sh
# shellcheck source=egs2/TEMPLATE/path.sh
. egs2/TEMPLATE/path.sh

if [[ ${1:-} == --k2 ]]; then
    k2_python=$(tools/make_k2_venv.sh)
    "$k2_python" -c "import k2" # so that this lane cannot pass by skipping
    exec "$k2_python" -m pytest tests/lfmmi/test_likelihood.py tests/lfmmi/test_k2_search.py \
        -k "not triton" "${@:2}"
fi
if [[ ${1:-} == --slurm ]]; then exec python -m pytest tests/slurm "${@:2}"; fi
exec python -m pytest "$@"
