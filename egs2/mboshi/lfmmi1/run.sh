#!/usr/bin/env bash
# Mboshi from scratch, with letters as units. See README.md, and --help for the options.
RECIPE_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
export RECIPE_DIR

exec "$RECIPE_DIR/../../TEMPLATE/lfmmi1/lfmmi.sh" \
    --targets mboshi \
    --metric cer \
    --size-to-data true \
    "$@"
