#!/usr/bin/env bash
# speechocean762: children's English, helped by adults. See README.md, and --help for the options.
RECIPE_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
export RECIPE_DIR

exec "$RECIPE_DIR/../../TEMPLATE/auto1/auto.sh" \
    --target speechocean762_child \
    --sources speechocean762_adult \
    --whisper-sets test_child \
    "$@"
