#!/usr/bin/env bash
# Common Voice as in Wang et al. See README.md, and --help for the options.
RECIPE_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
export RECIPE_DIR

exec "$RECIPE_DIR/../../TEMPLATE/st_transfer1/st_transfer.sh" \
    --target commonvoice_nl \
    --sources "commonvoice_en commonvoice_fr" \
    --labels trained \
    --st-transcripts false \
    --source-epochs 100 --st-epochs 50 --target-epochs 20 \
    --speed-factors 1.0 \
    "$@"
