#!/usr/bin/env bash
# Asterisk's French prompts, from the English ones. See README.md, and --help for the options.
RECIPE_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
export RECIPE_DIR

exec "$RECIPE_DIR/../../TEMPLATE/st_transfer1/st_transfer.sh" \
    --target asterisk_fr \
    --sources asterisk_en \
    --labels pretrained \
    --mt-model asterisk_en=google-t5/t5-small \
    --systems "scratch asr_transfer st_transfer" \
    --max-seconds 10 \
    --source-epochs 2 --st-epochs 1 --target-epochs 4 --extra-epochs target \
    "$@"
