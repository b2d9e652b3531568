# shellcheck shell=bash disable=SC2034,SC2154  # common.sh and the driver define the rest
# Untranscribed speech beside a target corpus.

unlabelled=""
labelled_share=1
options+=(unlabelled labelled_share)
unlabelled_files=()
unlabelled_usage="\
  --unlabelled SOURCE         untranscribed speech: a folder of audio, or any other source
  --labelled-share S          use the transcripts of only this share of the training speakers"

# In stage 1. It sets unlabelled_files, for declare_features.
declare_unlabelled_manifests() {
    is_share "$labelled_share" || die "--labelled-share must be from 0 to 1"
    [[ -n $unlabelled ]] || return 0
    existing unlabelled --unlabelled
    local extra=$work_dir/manifests/unlabelled
    step import_unlabelled "$train_cmd" espnet-ext step import-source "${import_flags[@]}" --unlabelled "in:$unlabelled" "out:$extra"
    unlabelled_files=("listed:$extra/audio_files")
    target_split_flags+=(--unlabelled "in:$extra" "${unlabelled_files[@]}")
    target_flags+=("${unlabelled_files[@]}")
}

# withhold_transcripts FILE: before declare_splits. Stage 2 then makes the part `unlabelled`.
withhold_transcripts() {
    target_split_flags+=(--with-unlabelled)
    target_flags+=(--labelled-share "$labelled_share" --withheld "out:$1")
}
