#!/usr/bin/env bash
# The stages of transfer through speech translation. Their steps are in espnet_ext/recipes/st_transfer.py.
# shellcheck source=egs2/TEMPLATE/driver.sh
. "$(dirname "${BASH_SOURCE[0]}")/../driver.sh"

stage 0  set_up             "$train_cmd"  "Check the set-up, download"
stage 1  manifests          "$train_cmd"  "Lhotse manifests"
stage 2  preparation        "$train_cmd"  "Check, split and perturb"
stage 3  features           "$train_cmd"  "Features"
stage 4  tokens             "$train_cmd"  "Tokens"
stage 5  first_models       "$cuda_cmd"   "Target from scratch, source ASR"
stage 6  mt                 "$train_cmd"  "MT models"
stage 7  labels             "$train_cmd"  "Translations and labels"
stage 8  translation        "$cuda_cmd"   "Speech translation"
stage 9  direct_transfer    "$cuda_cmd"   "Direct transfer"
stage 10 st_transfer        "$cuda_cmd"   "Transfer from speech translation"
stage 11 decoding           "$decode_cmd" "Decode"
stage 12 results            run.pl        "Score and export"

run_stages st_transfer
