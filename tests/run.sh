#!/usr/bin/env bash
# tests/run.sh [LANE] [PYTEST ARGUMENTS]: all tests, or those of a slow lane. docs/architecture.md
# says what --k2, --slurm, --peers and --package run and need.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cd "$root"
tools/make_venv.sh
# shellcheck source=egs2/TEMPLATE/path.sh
. egs2/TEMPLATE/path.sh

case ${1:-} in
--k2)
    k2_python=$(tools/make_k2_venv.sh)
    "$k2_python" -c "import k2" # so that this lane cannot pass by skipping
    exec "$k2_python" -m pytest tests/lfmmi/test_likelihood.py tests/lfmmi/test_k2_search.py \
        -k "not triton" "${@:2}"
    ;;
--slurm | --peers | --package) exec python -m pytest "tests/${1#--}" "${@:2}" ;;
*) exec python -m pytest "$@" ;;
esac
