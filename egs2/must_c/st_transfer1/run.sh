#!/usr/bin/env bash
# Common Voice Dutch from MuST-C's English, as in Wang et al. See README.md, and --help for the options.
RECIPE_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
export RECIPE_DIR

exec "$RECIPE_DIR/../../TEMPLATE/st_transfer1/st_transfer.sh" \
    --target commonvoice_nl \
    --sources must_c_nl \
    --labels human \
    --st-transcripts false \
    --source-epochs 100 --st-epochs 50 --target-epochs 20 \
    --speed-factors 1.0 \
    "$@"
