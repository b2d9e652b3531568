#!/usr/bin/env bash
# AN4, with a third of the speakers labelled. See README.md, and --help for the options.
RECIPE_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
export RECIPE_DIR

exec "$RECIPE_DIR/../../TEMPLATE/fixmatch1/fixmatch.sh" \
    --target an4 \
    --labelled-share 0.33 \
    --prefix-from original \
    --systems "supervised self_training fixmatch_specaug fixmatch_chain oracle" \
    "$@"
