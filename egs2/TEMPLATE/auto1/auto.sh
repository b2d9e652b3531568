#!/usr/bin/env bash
# The stages of the recipes that choose what to train. Their steps are in espnet_ext/recipes/auto.py.
# shellcheck source=egs2/TEMPLATE/driver.sh
. "$(dirname "${BASH_SOURCE[0]}")/../driver.sh"

stage 0  set_up           "$train_cmd"  "Check the set-up, download"
stage 1  manifests        "$train_cmd"  "Lhotse manifests"
stage 2  preparation      "$train_cmd"  "Check and split; choose the candidates"
stage 3  pretrained_model "$train_cmd"  "The pretrained model and its training config"
stage 4  features         "$train_cmd"  "Features, tokens and the word LM"
stage 5  untrained        "$decode_cmd" "Decode with untrained Whisper"
stage 6  fine_tuning      "$cuda_cmd"   "Fine-tune"
stage 7  decoding         "$decode_cmd" "Decode with the fine-tuned model"
stage 8  labels           "$decode_cmd" "Pseudo-labels"
stage 9  self_training    "$cuda_cmd"   "Self-training"
stage 10 lfmmi            "$train_cmd"  "LF-MMI from scratch"
stage 11 more_decoding    "$decode_cmd" "Decode with the other candidates"
stage 12 results          run.pl        "Score and export; keep the best"

run_stages auto
