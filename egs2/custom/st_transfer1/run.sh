#!/usr/bin/env bash
# Your own corpora: give --data SOURCE and --data source=SOURCE. See README.md, and --help for the options.
RECIPE_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
export RECIPE_DIR

exec "$RECIPE_DIR/../../TEMPLATE/st_transfer1/st_transfer.sh" \
    --target mine \
    --sources source \
    --systems "scratch asr_transfer st_transfer" \
    --normalize true \
    --size-to-data true \
    "$@"
