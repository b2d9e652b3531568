#!/usr/bin/env bash
# AN4: spelt names and numbers from 74 speakers. See README.md, and --help for the options.
RECIPE_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
export RECIPE_DIR

exec "$RECIPE_DIR/../../TEMPLATE/lfmmi1/lfmmi.sh" \
    --targets an4 \
    "$@"
