#!/usr/bin/env bash
# benchmarks/run.sh [--json] [NAME...]: our speed beside each peer's. See docs/speed.md.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
"$root/tools/make_venv.sh"
# shellcheck source=egs2/TEMPLATE/path.sh
. "$root/egs2/TEMPLATE/path.sh"
OMP_NUM_THREADS=1 PYTHONPATH=$root${PYTHONPATH:+:$PYTHONPATH} exec python -m benchmarks "$@"
