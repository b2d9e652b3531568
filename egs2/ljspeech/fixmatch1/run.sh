#!/usr/bin/env bash
# LJ Speech as in Qi et al.: 6,300 utterances with transcripts, and 6,300 without. See README.md, and --help for the options.
RECIPE_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
export RECIPE_DIR

exec "$RECIPE_DIR/../../TEMPLATE/fixmatch1/fixmatch.sh" \
    --target ljspeech \
    --labelled-share 0.5 \
    --speed-factors 1.0 \
    --systems "supervised self_training fixmatch_specaug fixmatch_chain oracle" \
    "$@"
