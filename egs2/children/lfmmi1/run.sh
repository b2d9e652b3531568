#!/usr/bin/env bash
# The five-corpus experiment of Rolland et al. (2022). See README.md, and --help for the options.
# Each corpus needs --corpus-dir NAME=DIR or --data NAME=SOURCE; --targets names others.
RECIPE_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
export RECIPE_DIR

exec "$RECIPE_DIR/../../TEMPLATE/lfmmi1/lfmmi.sh" \
    --targets "pfstar etlt cmu_kids letsread chorec" \
    --systems "mono multitask transfer mltl mltl_olo" \
    --ivectors speaker \
    "$@"
