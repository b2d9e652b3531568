#!/usr/bin/env bash
# The stages of the FixMatch recipes. Their steps are in espnet_ext/recipes/fixmatch.py.
# shellcheck source=egs2/TEMPLATE/driver.sh
. "$(dirname "${BASH_SOURCE[0]}")/../driver.sh"

stage 0  set_up             "$train_cmd"  "Check the set-up, download"
stage 1  manifests          "$train_cmd"  "Lhotse manifests"
stage 2  preparation        "$train_cmd"  "Check, split and perturb"
stage 3  features           "$train_cmd"  "Features"
stage 4  tokens             "$train_cmd"  "Tokens"
stage 5  base_model         "$cuda_cmd"   "Supervised base model"
stage 6  xvectors           "$cuda_cmd"   "x-vectors"
stage 7  tts                "$cuda_cmd"   "Tacotron 2"
stage 8  pseudo_transcripts "$cuda_cmd"   "Pseudo transcripts"
stage 9  weak_views         "$cuda_cmd"   "Reconstruction and prefixes"
stage 10 fixmatch           "$cuda_cmd"   "FixMatch"
stage 11 decoding           "$decode_cmd" "Decode"
stage 12 results            run.pl        "Score and export"

run_stages fixmatch
