#!/usr/bin/env bash
# Asterisk's telephone prompts, with letters as units. See README.md, and --help for the options.
RECIPE_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
export RECIPE_DIR

exec "$RECIPE_DIR/../../TEMPLATE/lfmmi1/lfmmi.sh" \
    --targets "asterisk_en asterisk_es asterisk_fr" \
    --sources "asterisk_en asterisk_es asterisk_fr" \
    --systems "mono multitask mltl" \
    "$@"
