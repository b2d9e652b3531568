#!/usr/bin/env bash
# A quarter of an hour of Dutch dialogue, from all the Czech. See README.md, and --help for the options.
RECIPE_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
export RECIPE_DIR

exec "$RECIPE_DIR/../../TEMPLATE/st_transfer1/st_transfer.sh" \
    --target fillets_nl \
    --sources fillets_cs \
    --target-share 0.25 \
    --max-seconds 8 \
    --source-epochs 6 --st-epochs 6 --target-epochs 4 \
    "$@"
