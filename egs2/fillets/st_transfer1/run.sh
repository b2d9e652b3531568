#!/usr/bin/env bash
# 20 minutes of Dutch dialogue, from all the Czech. See README.md, and --help for the options.
RECIPE_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
export RECIPE_DIR

exec "$RECIPE_DIR/../../TEMPLATE/st_transfer1/st_transfer.sh" \
    --target fillets_nl \
    --sources fillets_cs \
    --target-share 0.5 --speed-factors "0.9 1.0" \
    --max-seconds 7 \
    --source-epochs 5 --st-epochs 2 --target-epochs 7 --extra-epochs target \
    "$@"
