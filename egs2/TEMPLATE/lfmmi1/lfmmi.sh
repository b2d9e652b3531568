#!/usr/bin/env bash
# The stages of the LF-MMI recipes. Their steps are in espnet_ext/recipes/lfmmi.py.
# shellcheck source=egs2/TEMPLATE/driver.sh
. "$(dirname "${BASH_SOURCE[0]}")/../driver.sh"

stage 0  set_up             "$train_cmd"  "Check the set-up, download"
stage 1  manifests          "$train_cmd"  "Lhotse manifests"
stage 2  preparation        "$train_cmd"  "Check, split and perturb"
stage 3  features           "$train_cmd"  "Features and i-vectors"
stage 4  graphs             "$train_cmd"  "Units, word LMs and graphs"
stage 5  monolingual        "$cuda_cmd"   "Monolingual models"
stage 6  multitask          "$cuda_cmd"   "Multi-task model"
stage 7  leave_one_out      "$cuda_cmd"   "Leave-one-out models"
stage 8  transfer           "$cuda_cmd"   "Pairwise transfer"
stage 9  adaptation         "$cuda_cmd"   "Adapt the multi-task models"
stage 10 self_training      "$decode_cmd" "Self-training"
stage 11 decoding           "$decode_cmd" "Decode"
stage 12 results            run.pl        "Score and export"

run_stages lfmmi
