# shellcheck shell=bash
# Sourced by the recipe, and again by each job on a cluster node.
ESPNET_EXT_ROOT=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../.." && pwd)
export PATH="${ESPNET_EXT_VENV:-$ESPNET_EXT_ROOT/.venv}/bin:$PATH:$ESPNET_EXT_ROOT/egs2/TEMPLATE/utils"
export PYTHONUTF8=1
