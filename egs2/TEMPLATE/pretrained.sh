# shellcheck shell=bash disable=SC2034,SC2154  # common.sh and the driver define the rest
# Pretrained models in any recipe: an encoder under the recognisers, and Whisper beside them.

pretrained=""
pretrained_layers=""
pretrained_language=""
tuned_layers=0
second_encoder=""
second_layers=""
whisper=""
whisper_language=""
whisper_sets=""
options+=(pretrained pretrained_layers pretrained_language tuned_layers second_encoder second_layers)
options+=(whisper whisper_language whisper_sets)
tuned_flags=() encoder_files=()
pretrained_usage="\
  --pretrained NAME|DIR       a Whisper or wav2vec 2.0 encoder, whose output replaces the features
  --pretrained-layers N       use only its first N layers
  --pretrained-language CODE  the language of MMS's adapters, such as fra
  --tuned-layers N            train the last N of those too, which wants a GPU (0)
  --second-encoder NAME|DIR, --second-layers N   another, whose output goes beside the first's
  --whisper NAME|DIR          also score this Whisper without training, as the baseline
  --whisper-language CODE, --whisper-sets \"SET...\"   by default it guesses, and takes every test set"

# declare_model STEP NAME|DIR PLACE OPTION... sets model_dir: the folder itself, or where it is downloaded to.
declare_model() {
    model_dir=$(absolute "$2")
    [[ ! -d $model_dir ]] || return 0
    model_dir=$work_dir/downloads/$3
    step "$1" run.pl espnet-ext step download-model "${@:4}" -- "$2" "out:$model_dir"
}

# In stage 0. It replaces features_config, and train_config unless the user gave one.
declare_pretrained() {
    local name second=() adapter=(${pretrained_language:+--language "$pretrained_language"})
    for name in pretrained_layers second_layers; do
        [[ ${!name} =~ ^([1-9][0-9]*)?$ ]] || die "--${name/_/-} needs a number above 0"
    done
    [[ -z $second_layers || -n $second_encoder ]] || die "--second-layers needs --second-encoder"
    [[ $tuned_layers =~ ^(0|[1-9][0-9]*)$ ]] || die "--tuned-layers needs a number"
    if [[ -n $whisper ]]; then
        declare_model download.whisper "$whisper" whisper
        whisper_dir=$model_dir
    fi
    if [[ -z $pretrained ]]; then
        [[ $tuned_layers == 0 ]] || die "--tuned-layers needs --pretrained"
        [[ -z $pretrained_language ]] || die "--pretrained-language needs --pretrained"
        [[ -z $second_encoder ]] || die "--second-encoder needs --pretrained"
        return 0
    fi
    [[ $pretrained == "$whisper" ]] || declare_model download.encoder "$pretrained" encoder "${adapter[@]}"
    pretrained_dir=$model_dir
    result_flags+=(--unchecked "$pretrained" ${second_encoder:+--unchecked "$second_encoder"})
    encoder_files=("in:$work_dir/encoder/encoder.safetensors")
    if [[ -n $second_encoder ]]; then
        declare_model download.second_encoder "$second_encoder" second_encoder
        second=(--second "in:$model_dir" ${second_layers:+--second-layers "$second_layers"})
        encoder_files+=("in:$work_dir/encoder/second_encoder.safetensors")
    fi
    step cut_encoder "$train_cmd" espnet-ext step cut-encoder "in:$pretrained_dir" "out:$work_dir/encoder" \
        ${pretrained_layers:+--layers "$pretrained_layers"} --tuned-layers "$tuned_layers" "${second[@]}" "${adapter[@]}"
    features_config=$work_dir/encoder/features.json
    ((tuned_layers == 0)) || tuned_flags=(--tuned_from "in:$work_dir/encoder/tuned_layers.safetensors")
    [[ $train_config != "$(absolute "$shipped_train_config")" ]] || train_config=$pretrained_config
}

# declare_whisper CORPUS...: in stage 11. It sets whisper_runs, the options for declare_results.
declare_whisper() {
    local corpus name flags=(${whisper_language:+--language "$whisper_language"})
    whisper_runs=()
    [[ -n $whisper ]] || return 0
    for name in $whisper_sets; do flags+=(--test-set "$name"); done
    for corpus in "$@"; do
        set_metric_flags "$corpus"
        inference "whisper.$corpus" "$decode_cmd" espnet-ext step whisper "in:$whisper_dir" "${flags[@]}" "${metric_flags[@]}" \
            "in:$work_dir/data/$corpus" "listed:${manifests[$corpus]}/audio_files" "out:$exp/whisper/$corpus/decode"
        whisper_runs+=(--run whisper "$corpus" "" "in:$work_dir/data/$corpus" "in:$exp/whisper/$corpus/decode" "$whisper_dir")
    done
    whisper_runs+=(--baseline whisper)
}
