#!/usr/bin/env bash
# speechocean762: children's English, helped by adults and other corpora. See README.md, and --help for the options.
RECIPE_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
export RECIPE_DIR

exec "$RECIPE_DIR/../../TEMPLATE/lfmmi1/lfmmi.sh" \
    --targets speechocean762_child \
    --sources speechocean762_adult \
    --lm-sources speechocean762_child=speechocean762_adult \
    --pitch-factors speechocean762_adult=1.2 \
    --systems "mono multitask mltl" \
    "$@"
