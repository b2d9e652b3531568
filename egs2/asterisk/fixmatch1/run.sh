#!/usr/bin/env bash
# Asterisk's French prompts, half of them labelled. See README.md, and --help for the options.
RECIPE_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
export RECIPE_DIR

exec "$RECIPE_DIR/../../TEMPLATE/fixmatch1/fixmatch.sh" \
    --target asterisk_fr \
    --labelled-share 0.5 \
    --max-seconds 10 \
    "$@"
