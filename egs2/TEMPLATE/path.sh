# shellcheck shell=bash
# Sourced by the recipe, and again by each job on a cluster node.
ESPNET_EXT_ROOT=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../.." && pwd)
export PATH="${ESPNET_EXT_VENV:-$ESPNET_EXT_ROOT/.venv}/bin:$PATH:$ESPNET_EXT_ROOT/egs2/TEMPLATE/utils"
export PYTHONUTF8=1
# Keep freed memory for the next update. Fetching it from the kernel again takes a sixth of the time.
export MALLOC_MMAP_MAX_="${MALLOC_MMAP_MAX_:-0}" MALLOC_TRIM_THRESHOLD_="${MALLOC_TRIM_THRESHOLD_:-2000000000}"
