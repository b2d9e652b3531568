# shellcheck shell=bash disable=SC2034,SC2154
# The options of fixmatch.sh, and their checks.

target=""
max_seconds=30
systems="supervised fixmatch_chain"
prefix=static
prefix_from=weak
sweep=""
metric=cer
transfer_from=""
train_args=""
options+=(target max_seconds systems prefix prefix_from sweep train_args)
options+=(transfer_from)
use_configs fixmatch1 features tokens train fixmatch xvector tts decode sizes pretrained
known_systems=(supervised self_training fixmatch_specaug fixmatch_chain oracle)

usage() {
    cat <<END
Train attention recognisers on transcribed and untranscribed speech. A rerun repeats only what is stale.

$common_usage

  --target CORPUS             the corpus to recognise
$unlabelled_usage
  --max-seconds N             leave longer utterances out of training (30)
$data_usage

  --systems "NAME..."         of ${known_systems[*]}
  --prefix static|dynamic     decoded once by the base model, or by the student as it learns
  --prefix-from weak|original what the prefix is decoded from
  --sweep "THRESHOLD..."      also train all eight variants at each threshold, as a job array
  --transfer-from MODEL       start the base model from this one, such as another language's

$pretrained_usage
$lm_usage

  --KIND-config FILE          KIND is one of: ${config_kinds[*]}
  --train-args "ARG..."       more options for the recognisers' trainer, such as "--max_epoch 30"
END
}

# Sets system_list and `corpora`.
check_fixmatch_options() {
    local name
    [[ -n $target ]] || die "--target needs a corpus"
    corpora=("$target")
    check_attention_options
    one_of "$prefix" static dynamic || die "--prefix must be static or dynamic"
    one_of "$prefix_from" weak original || die "--prefix-from must be weak or original"
    for name in $sweep; do is_share "$name" || die "--sweep takes thresholds from 0 to 1, not '$name'"; done
    if one_of oracle "${system_list[@]}" && [[ $labelled_share == 1* ]]; then
        die "oracle needs transcripts to withhold; lower --labelled-share, or leave it out of --systems"
    fi
    if [[ -n $transfer_from ]]; then
        existing transfer_from --transfer-from
        result_flags+=(--unchecked "$transfer_from")
    fi
    default_key data "$target"
    check_keys data "$target"
}
