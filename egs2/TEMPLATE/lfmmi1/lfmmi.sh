#!/usr/bin/env bash
# The stages of the LF-MMI recipes. This script only declares steps; run_plan runs the stale ones.
# shellcheck disable=SC2154  # options.sh defines the *_config variables by name
# shellcheck source=egs2/TEMPLATE/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/../common.sh"
# shellcheck source=egs2/TEMPLATE/data.sh
. "$template/data.sh"
# shellcheck source=egs2/TEMPLATE/unlabelled.sh
. "$template/unlabelled.sh"
# shellcheck source=egs2/TEMPLATE/pretrained.sh
. "$template/pretrained.sh"
# shellcheck source=egs2/TEMPLATE/lfmmi1/options.sh
. "$template/lfmmi1/options.sh"
set -f # lists of names are split at spaces, never expanded as patterns

parse_options "$@"
check_common_options
resolve_systems
check_data_options
check_lfmmi_options

extractor=${shared_model:-$work_dir/exp/ivector}/ivector.safetensors
wants() { one_of "$1" "${system_list[@]}"; }

# train NAME OVERLAY SOURCE CORPUS...: a network in exp/NAME, started from SOURCE unless that is ''.
train() {
    local name=$1 overlay=$2 source=$3 corpus flags=() ivector_dir lang=$work_dir/lang
    [[ $name != self_training/* ]] || lang=$seed_dir/lang_self_training
    [[ $name != self_training/* && $name != continued/* ]] || flags=(--epoch_of "in:$seed_dir/lang_self_training/$4")
    for corpus in "${@:4}"; do
        ivector_dir=in:$work_dir/ivectors/$corpus
        [[ $ivectors != none ]] || ivector_dir=""
        flags+=(--corpus "$corpus" "$( (($# > 4)) && echo "${weight[$corpus]}" || echo 1)")
        flags+=("in:$work_dir/dump/$corpus" "in:$lang/$corpus" "$ivector_dir")
    done
    # shellcheck disable=SC2086  # train_args is a list
    training "train.${name//\//.}" espnet-ext step train-lfmmi \
        --config "in:$train_config" ${overlay:+--config "in:$overlay"} "${flags[@]}" \
        --network "out:$exp/$name/network" --output_dir "$exp/$name/train" \
        ${source:+--transfer_from "in:$source"} "${tuned_flags[@]}" --engine "$engine" --ngpu "$ngpu" \
        ${seed:+--seed "$seed"} $train_args
}

# Sets the array `others` to every corpus but this one.
corpora_except() {
    local corpus
    others=()
    for corpus in "${trained_corpora[@]}"; do [[ $corpus == "$1" ]] || others+=("$corpus"); done
}

# Calls FUNCTION SYSTEM TARGET for every pair that is scored.
for_each_result() {
    local system target
    for target in "${target_list[@]}"; do
        for system in "${system_list[@]}"; do
            [[ $system == "transfer_$target" ]] || "$1" "$system" "$target"
        done
    done
}

network_of() { [[ $1 == multitask ]] && echo "$exp/multitask/network" || echo "$exp/$1/$2/network"; }

begin_stage 0 "Check the set-up, download"
declare_gpu_check
declare_pretrained
if [[ -n $rescore ]]; then
    step cut_decoder "$train_cmd" espnet-ext step cut-decoder "in:$pretrained_dir" "$rescore" "out:$work_dir/rescorer"
fi
# shellcheck disable=SC2086  # train_args is a list
step check run.pl espnet-ext step check-lfmmi --engine "$engine" --features "in:$features_config" \
    --train "in:$train_config" --overlay "in:$multitask_config" --overlay "in:$adapt_config" \
    --config lang "in:$lang_config" --config lm "in:$lm_config" \
    --config ivector "in:$ivector_config" --config decode "in:$decode_config" $train_args
declare_downloads
if ((${#general_lexicon[@]})); then
    step download.cmudict run.pl espnet-ext step download cmudict "out:$work_dir/downloads/cmudict"
fi

begin_stage 1 "Lhotse manifests"
declare_manifests
for corpus in "${trained_corpora[@]}"; do
    [[ -n ${general_lexicon[$corpus]:-} ]] || continue
    step "lexicon.$corpus" "$train_cmd" espnet-ext step general-lexicon "in:${lexicon[$corpus]}" \
        "in:$work_dir/downloads/cmudict" "out:${general_lexicon[$corpus]}"
    lexicon[$corpus]=${general_lexicon[$corpus]}
done
declare_unlabelled_manifests

begin_stage 2 "Check, split and perturb"
if [[ -n $unlabelled || $labelled_share != 1 ]] || wants self_training; then
    ((${#target_list[@]} == 1)) || die "untranscribed speech needs a single target"
    withhold_transcripts "$work_dir/withheld/${target_list[0]}/text"
fi
declare_splits "${target_list[@]}"
declare_preparation "${trained_corpora[@]}"
declare_sizing "${target_list[@]}"

begin_stage 3 "Features and i-vectors"
dumps=()
for corpus in "${trained_corpora[@]}"; do
    declare_features "features.$corpus" "$corpus" features "${unlabelled_files[@]}"
    dumps+=("in:$work_dir/dump/$corpus")
done
if [[ $ivectors != none ]]; then
    [[ -n $shared_model ]] || step ivector_extractor "$train_cmd" espnet-ext step ivector-extractor \
        "in:$ivector_config" "${dumps[@]}" "out:$extractor"
    for corpus in "${trained_corpora[@]}"; do
        step "ivectors.$corpus" "$train_cmd" espnet-ext step ivectors --per "$ivectors" \
            "in:$extractor" "in:$work_dir/dump/$corpus" "out:$work_dir/ivectors/$corpus"
    done
fi

begin_stage 4 "Units, training graphs and word LMs"
# lang FOLDER CORPUS OPTION...
lang() {
    step "$1.$2" "$train_cmd" espnet-ext step lang "in:$lang_config" "in:$work_dir/data/$2" \
        "in:$work_dir/dump/$2" "in:$work_dir/splits/$2" "out:${seed_dir:-$work_dir}/$1/$2" ${lexicon[$2]:+--lexicon "in:${lexicon[$2]}"} "${@:3}"
}
for corpus in "${trained_corpora[@]}"; do lang lang "$corpus"; done
for target in "${target_list[@]}"; do
    texts=("in:$work_dir/data/$target/train/text" "in:$work_dir/splits/$target")
    for corpus in ${lm_sources[$target]:-}; do texts+=(--source "in:$work_dir/splits/$corpus"); done
    filtering "word_lm.$target" "$train_cmd" espnet-ext step word-lm --for-lfmmi "in:$lm_config" "${texts[@]}" \
        "out:$work_dir/lm/$target.arpa" ${lexicon[$target]:+--lexicon "in:${lexicon[$target]}"} \
        ${arpa[$target]:+--arpa "in:${arpa[$target]}"} \
        ${lm_text[$target]:+--text "in:${lm_text[$target]}"}
done

begin_stage 10 "Decoding graphs"
for target in "${target_list[@]}"; do
    step "graph.$target" "$train_cmd" espnet-ext step graph "in:$work_dir/lang/$target/units.json" \
        "in:$work_dir/lm/$target.arpa" "in:$work_dir/splits/$target" "out:$work_dir/graph/$target" \
        ${lexicon[$target]:+--lexicon "in:${lexicon[$target]}"}
done

runs=()
declare_models() {
    begin_stage 5 "Monolingual models"
    for corpus in "${trained_corpora[@]}"; do
        is_source=false
        if wants "transfer_$corpus" && [[ ${target_list[*]} != "$corpus" ]]; then is_source=true; fi
        if $is_source || { wants mono && one_of "$corpus" "${target_list[@]}"; }; then
            train "mono/$corpus" "" "" "$corpus"
        fi
    done

    begin_stage 6 "Multi-task model"
    if wants multitask || { wants mltl && [[ -z $shared_model ]]; }; then
        train multitask "$multitask_config" "" "${trained_corpora[@]}"
    fi

    begin_stage 7 "Leave-one-out models"
    for target in "${target_list[@]}"; do
        corpora_except "$target"
        if wants mltl_olo; then train "without/$target" "$multitask_config" "" "${others[@]}"; fi
    done

    begin_stage 8 "Pairwise transfer"
    for target in "${target_list[@]}"; do
        corpora_except "$target"
        for corpus in "${others[@]}"; do
            if wants "transfer_$corpus"; then
                train "transfer_$corpus/$target" "$adapt_config" "$exp/mono/$corpus/network" "$target"
            fi
        done
    done

    begin_stage 9 "Two-step adaptation"
    for target in "${target_list[@]}"; do
        if wants mltl; then
            train "mltl/$target" "$adapt_config" "${shared_model:-$exp/multitask/network}" "$target"
        fi
        if wants mltl_olo; then
            train "mltl_olo/$target" "$adapt_config" "$exp/without/$target/network" "$target"
        fi
    done

    begin_stage 11 "Decode, and self-training"
    # searching NAME SYSTEM TARGET STEP INPUT OUTPUT OPTION...: on one core, unless Whisper's decoder can have a GPU.
    searching() {
        local kind=step flags=(--corpus "$3" --network "in:$(network_of "$2" "$3")" --graph "in:$work_dir/graph/$3")
        [[ $ivectors == none ]] || flags+=(--ivectors "in:$work_dir/ivectors/$3")
        [[ -z $rescore ]] || flags+=(--rescorer "in:$work_dir/rescorer")
        [[ -z $rescore || $ngpu == 0 ]] || kind=inference
        "$kind" "$1" "$decode_cmd" espnet-ext step "${@:4:3}" "${flags[@]}" "${@:7}"
    }
    decode() {
        set_metric_flags "$2"
        searching "decode.$1.$2" "$1" "$2" decode "in:$decode_config" "out:$exp/$1/$2/decode" \
            --data "in:$work_dir/data/$2" --dump "in:$work_dir/dump/$2" --engine "$engine" "${metric_flags[@]}"
    }
    decode_supervised() { one_of "$1" self_training continued || decode "$@"; }
    for_each_result decode_supervised
    if wants self_training; then
        target=${target_list[0]} labels=$seed_dir/labels/${target_list[0]}/text
        searching "label.$target" "$teacher" "$target" label-lfmmi "in:$exp/$teacher/$target/decode/search.json" \
            "out:$labels" --dump "in:$work_dir/dump/$target" --share "$confident_share"
        lang lang_self_training "$target" --pseudo-labels "in:$labels"
        for system in self_training continued; do
            train "$system/$target" "$adapt_config" "$exp/$teacher/$target/network" "$target"
            decode "$system" "$target"
        done
    fi

    begin_stage 12 "Score and export"
    export_model() {
        local parts=("in:$(network_of "$1" "$2")" "in:$work_dir/graph/$2" "${encoder_files[@]}")
        [[ $ivectors == none ]] || parts+=("in:$extractor")
        [[ -z $rescore ]] || parts+=("in:$work_dir/rescorer")
        step "export.$1.$2" run.pl espnet-ext step export "$2" "in:$exp/$1/$2/decode/search.json" \
            "${parts[@]}" "out:$exp/$1/$2/model"
        runs+=(--run "$1" "$2" "$seed" "in:$work_dir/data/$2" "in:$exp/$1/$2/decode" "in:$exp/$1/$2/model")
    }
    for_each_result export_model
}
for_each_seed declare_models

begin_stage 11 "Decode, and self-training"
declare_whisper "${target_list[@]}"

begin_stage 12 "Score and export"
baseline=mono
if wants self_training && [[ -z $whisper ]]; then
    runs+=(--control self_training continued)
    [[ ${#system_list[@]} != 3 ]] || baseline=continued
fi
declare_results --baseline "$baseline" "${whisper_runs[@]}" "${runs[@]}"

run_plan
