#!/usr/bin/env bash
# The stages of the FixMatch recipes. This script only declares steps; run_plan runs the stale ones.
# shellcheck disable=SC2154,SC2086  # options.sh defines the *_config variables; train_args is a list
# shellcheck source=egs2/TEMPLATE/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/../common.sh"
# shellcheck source=egs2/TEMPLATE/data.sh
. "$template/data.sh"
# shellcheck source=egs2/TEMPLATE/unlabelled.sh
. "$template/unlabelled.sh"
# shellcheck source=egs2/TEMPLATE/pretrained.sh
. "$template/pretrained.sh"
# shellcheck source=egs2/TEMPLATE/attention.sh
. "$template/attention.sh"
# shellcheck source=egs2/TEMPLATE/fixmatch1/options.sh
. "$template/fixmatch1/options.sh"
set -f # lists of names are split at spaces, never expanded as patterns

parse_options "$@"
check_common_options
check_fixmatch_options
check_data_options

prepared=$work_dir/data/$target dump=$work_dir/dump/$target
withheld=$work_dir/withheld/$target/text # only the oracle reads it

# A run is "SYSTEM" without unlabelled speech, or "SYSTEM WEAK_VIEW PREFIX PREFIX_FROM [THRESHOLD]".
runs=() swept=()
for system in "${system_list[@]}"; do
    case $system in
    supervised) runs+=("$system") ;;
    fixmatch_*) runs+=("$system ${system#fixmatch_} $prefix $prefix_from") ;;
    *) runs+=("$system none static original") ;;
    esac
done
for threshold in $sweep; do
    for variant in {specaug,chain}\ {static,dynamic}\ {original,weak}; do
        swept+=("${variant// /_}@$threshold $variant $threshold")
    done
done
any_run() { printf '%s\n' "${runs[@]}" "${swept[@]}" | grep -E -- "$1" >/dev/null; }

# train NAME TASK CONFIG OPTION...
train() {
    training "train.$1" espnet-ext step train "$2" --config "in:$3" "${@:4}" \
        --data "in:$prepared" --dump "in:$dump" --seed "${seed:-0}" --ngpu "$ngpu" \
        --network "out:$exp/$1/$target/network" --output_dir "$exp/$1/$target/train"
}
train_asr() { train "$1" fixmatch "$train_config" --tokens "in:$work_dir/tokens/$target" "${@:2}" "${tuned_flags[@]}" $train_args; }

# infer NAME COMMAND...: a pass over the unlabelled speech.
infer() { inference "$1" "$cuda_cmd" espnet-ext step "${@:2}"; }
label() { infer "label.$1" pseudo-label "in:$fixmatch_config" "in:$base" "in:$2" "out:$labels/$1.text" "${@:3}"; }

begin_stage 0 "Check the set-up, download"
declare_gpu_check
declare_pretrained
helpers=()
if [[ -n $pretrained ]] && any_run ' chain '; then
    die "the speech chain says spectra, and --pretrained has none; use --systems 'supervised fixmatch_specaug'"
fi
if any_run ' chain '; then helpers=(--helper xvector "in:$xvector_config" --helper tts "in:$tts_config"); fi
declare_check --overlay fixmatch "in:$fixmatch_config" "${helpers[@]}"
declare_downloads

begin_stage 1 "Lhotse manifests"
declare_manifests
split_flags=(--max-seconds "$max_seconds")
declare_unlabelled_manifests

begin_stage 2 "Check, split and perturb"
if [[ -n $unlabelled || $labelled_share != 1 ]] || any_run ' '; then withhold_transcripts "$withheld"; fi
declare_splits "$target"
declare_preparation "$target"
declare_sizing "$target"

begin_stage 3 "Features"
declare_features features "$target" log-mels "${unlabelled_files[@]}"

begin_stage 4 "Tokens"
step tokens "$train_cmd" espnet-ext step tokens "in:$tokens_config" "in:$prepared/train/text" \
    "out:$work_dir/tokens/$target"
declare_word_lm

declare_models() {
    labels=$seed_dir/labels/$target base=$exp/base/$target/network tts=$exp/tts/$target/network

    begin_stage 5 "Supervised base model"
    train_asr base ${transfer_from:+--transfer_from "in:$transfer_from"}

    begin_stage 6 "x-vectors"
    if any_run ' chain '; then train xvector xvector "$xvector_config"; fi

    begin_stage 7 "Tacotron 2"
    if any_run ' chain '; then train tts tts "$tts_config" --xvectors "in:$exp/xvector/$target/network"; fi

    begin_stage 8 "Pseudo transcripts"
    if any_run '^self_training|(specaug|chain) static original|chain static'; then label original "$dump/unlabelled"; fi

    begin_stage 9 "Reconstruction and prefixes"
    if any_run 'chain static'; then
        infer reconstruct reconstruct "in:$tts" "in:$dump/unlabelled" "in:$labels/original.text" \
            "out:$labels/reconstruction"
    fi
    if any_run 'chain static weak'; then label chain "$labels/reconstruction"; fi
    if any_run 'specaug static weak'; then label specaug "$dump/unlabelled" --masked; fi

    begin_stage 10 "FixMatch"
    # Every system goes on from the base model with the same config, and so for the same updates.
    train_system() {
        local system=$1 weak_view=${2:-} prefix=${3:-} from=${4:-} threshold=${5:-} flags=() text
        [[ -z $weak_view ]] || flags=(--fixmatch_conf "{weak_view: $weak_view, prefix: $prefix, prefix_from: $from}")
        [[ -z $threshold ]] || flags+=(--fixmatch_conf "threshold=$threshold")
        text=$labels/${from/weak/$weak_view}.text
        [[ $system != oracle ]] || text=$withheld
        [[ $prefix != static ]] || flags+=(--prefixes "in:$text")
        case $weak_view-$prefix in
        chain-static) flags+=(--reconstruction "in:$labels/reconstruction") ;;
        chain-dynamic) flags+=(--tts "in:$tts") ;;
        esac
        train_asr "$system" --config "in:$fixmatch_config" --transfer_from "in:$base" "${flags[@]}"
    }
    for run in "${runs[@]}"; do train_system $run; done
    in_array sweep
    for run in "${swept[@]}"; do train_system $run; done
    in_array ''

    begin_stage 11 "Decode"
    trained=("${runs[@]%% *}" "${swept[@]%% *}")
    declare_decoding "${trained[@]}"

    begin_stage 12 "Score and export"
    declare_exports "${trained[@]}"
}
for_each_seed declare_models

begin_stage 11 "Decode"
declare_whisper "$target"

begin_stage 12 "Score and export"
pictures=()
if any_run 'chain static'; then pictures=(--pictures "in:$work_dir/labels/$target/reconstruction"); fi
declare_results --baseline supervised "${whisper_runs[@]}" "${pictures[@]}" "${scored[@]}"

run_plan
