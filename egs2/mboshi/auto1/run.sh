#!/usr/bin/env bash
# Mboshi, a language that Whisper lacks. See README.md, and --help for the options.
RECIPE_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
export RECIPE_DIR

exec "$RECIPE_DIR/../../TEMPLATE/auto1/auto.sh" \
    --target mboshi \
    --metric cer \
    "$@"
