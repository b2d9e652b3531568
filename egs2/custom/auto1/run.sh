#!/usr/bin/env bash
# Your own corpus: give --data SOURCE. See README.md, and --help for the options.
RECIPE_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
export RECIPE_DIR

exec "$RECIPE_DIR/../../TEMPLATE/auto1/auto.sh" \
    --target mine \
    --normalize true \
    "$@"
