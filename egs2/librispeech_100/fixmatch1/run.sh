#!/usr/bin/env bash
# LibriSpeech's 100 hours as in Qi et al.: 75 speakers with transcripts, and 176 without. See README.md, and --help for the options.
RECIPE_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
export RECIPE_DIR

exec "$RECIPE_DIR/../../TEMPLATE/fixmatch1/fixmatch.sh" \
    --target librispeech_100 \
    --labelled-share 0.3 \
    --speed-factors 1.0 \
    --max-seconds 35 \
    --systems "supervised self_training fixmatch_specaug fixmatch_chain oracle" \
    "$@"
