#!/usr/bin/env bash
# The stages of transfer through speech translation. This script only declares steps; run_plan runs
# the stale ones.
# shellcheck disable=SC2154,SC2086  # options.sh defines the *_config variables; train_args is a list
# shellcheck source=egs2/TEMPLATE/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/../common.sh"
# shellcheck source=egs2/TEMPLATE/data.sh
. "$template/data.sh"
# shellcheck source=egs2/TEMPLATE/pretrained.sh
. "$template/pretrained.sh"
# shellcheck source=egs2/TEMPLATE/attention.sh
. "$template/attention.sh"
# shellcheck source=egs2/TEMPLATE/st_transfer1/options.sh
. "$template/st_transfer1/options.sh"
set -f # lists of names are split at spaces, never expanded as patterns

parse_options "$@"
check_common_options
check_st_transfer_options
check_data_options
check_label_options

prepared=$work_dir/data splits=$work_dir/splits
transcripts=() translation_scores=()
for corpus in "${source_list[@]}"; do transcripts+=("in:$prepared/$corpus/train/text"); done
routes=()
for system in st_transfer st_only st_enhanced; do if wants "$system"; then routes+=("$system"); fi; done

# tokens NAME TEXT...
tokens() { step "tokens.$1" "$train_cmd" espnet-ext step tokens "in:$tokens_config" "${@:2}" "out:${seed_dir:-$work_dir}/tokens/$1"; }

# train NAME TASK TOKENS EPOCHS "CORPUS..." OPTION...: a speech model in exp/NAME.
train() {
    local corpus flags=() tokens=$seed_dir/tokens/$3
    ! one_of "$3" target source joint || tokens=$work_dir/tokens/$3
    for corpus in $5; do
        if ((${#flags[@]})); then
            flags+=(--also "in:$prepared/$corpus" "in:$work_dir/dump/$corpus")
        else
            flags=(--data "in:$prepared/$corpus" --dump "in:$work_dir/dump/$corpus")
        fi
    done
    training "train.${1//\//.}" espnet-ext step train "$2" --config "in:$train_config" "${@:6}" "${flags[@]}" \
        --tokens "in:$tokens" --max_epoch "$4" --seed "${seed:-0}" --ngpu "$ngpu" \
        --network "out:$exp/$1/network" --output_dir "$exp/$1/train" "${tuned_flags[@]}" $train_args
}

# adapt SYSTEM FROM TOKENS EPOCHS
adapt() {
    train "$1/$target" asr "$3" "$4" "$target" --config "in:$adapt_config" --transfer_from "in:$exp/$2/network"
}

# A route's labels have the name of its sweep variant, or else "main".
labels_of() { [[ $1 == *@* ]] && echo "$1" || echo main; }

begin_stage 0 "Check the set-up, download"
declare_gpu_check
declare_pretrained
flags=(--overlay asr "in:$adapt_config" --overlay st "in:$st_config" --labels "in:$labels_config")
if one_of trained "${label_kinds[@]}"; then flags+=(--helper mt "in:$mt_config"); fi
for variant in "${variants_swept[@]}"; do [[ $variant == labels@* ]] || flags+=(--set "${variant%@*}" "${variant#*@}"); done
declare_check "${flags[@]}"
declare_downloads
declare -A translator=() translated=()
for corpus in "${source_list[@]}"; do
    one_of pretrained "${label_kinds[@]}" || continue
    declare_model "download.mt.$corpus" "${mt_model[$corpus]}" "mt/$corpus"
    translator[pretrained $corpus]=$model_dir
done

begin_stage 1 "Lhotse manifests"
declare_manifests

begin_stage 2 "Check, split and perturb"
split_flags=(--max-seconds "$max_seconds") target_flags=(--train-share "$target_share")
declare_splits "$target"
declare_preparation "${corpora[@]}"
declare_sizing "${corpora[@]}"

begin_stage 3 "Features"
for corpus in "${corpora[@]}"; do declare_features "features.$corpus" "$corpus" log-mels; done

begin_stage 4 "Tokens"
tokens target "in:$prepared/$target/train/text"
((${#source_list[@]} == 0)) || tokens source "${transcripts[@]}"
if wants st_enhanced; then tokens joint "${transcripts[@]}" "in:$prepared/$target/train/text"; fi
declare_word_lm

declare_models() {
    begin_stage 5 "Target from scratch, source ASR"
    if wants scratch; then train "scratch/$target" asr target $((source_epochs + st_epochs + target_epochs)) "$target"; fi
    if wants st_transfer || [[ -n $sweep ]] || { wants asr_transfer && [[ $extra_epochs == target ]]; }; then
        train asr/source asr source "$source_epochs" "$sources"
    fi
    if wants asr_transfer && [[ $extra_epochs == source ]]; then
        train asr/longer asr source $((source_epochs + st_epochs)) "$sources"
    fi
    if wants st_enhanced; then train asr/joint asr joint "$source_epochs" "$target $sources"; fi

    begin_stage 6 "MT models"
    for corpus in "${source_list[@]}"; do
        one_of trained "${label_kinds[@]}" || continue
        translator[trained $corpus]=$exp/mt/$corpus/network
        prefix=${parallel_text[$corpus]:-} flags=(--translations "in:${translations[$corpus]:-}")
        [[ -z $prefix ]] || flags=(--files "in:$prefix.${language[$corpus]}" "in:$prefix.${language[$target]}")
        [[ -n $seed_suffix ]] || filtering "parallel_text.$corpus" "$train_cmd" espnet-ext step parallel-text "${flags[@]}" \
            "in:$splits/$corpus" "in:$splits/$target" "out:$work_dir/parallel_text/$corpus"
        training "train.mt.$corpus" espnet-ext step train mt --config "in:$mt_config" --seed "${seed:-0}" --ngpu "$ngpu" \
            --data "in:$work_dir/parallel_text/$corpus" --network "out:$exp/mt/$corpus/network" \
            --output_dir "$exp/mt/$corpus/train"
        translation_scores+=(--translation "MT of $corpus, trained${seed_suffix/.seed/, seed }" "in:$exp/mt/$corpus/network/scores.json")
    done

    begin_stage 7 "Translations and labels"
    for kind in "${label_kinds[@]}"; do
        [[ $kind != human ]] || continue
        translated[$kind]=$work_dir/translations/$kind
        [[ $kind == trained || -z $seed_suffix ]] || continue
        translated[$kind]=$seed_dir/translations/$kind
        ((nj == 1)) || in_array translate
        for corpus in "${source_list[@]}"; do
            for ((job = 1; job <= nj; job++)); do
                inference "translate.$kind.$corpus.$job" "$cuda_cmd" espnet-ext step translate "in:$labels_config" \
                    "in:${translator[$kind $corpus]}" "in:$prepared/$corpus" --shard "$job" "$nj" \
                    "resumed:${translated[$kind]}/$corpus/$job" --languages "${language[$corpus]}" "${language[$target]}"
            done
        done
        in_array ''
    done

    # select_labels NAME KIND OPTION...: also the tokens that speech translation and the target then share.
    select_labels() {
        local corpus job flags texts=("in:$prepared/$target/train/text")
        for corpus in "${source_list[@]}"; do
            flags=("${@:3}" ${translations[$corpus]:+--translations "in:${translations[$corpus]}"})
            if [[ $2 != human ]]; then
                for ((job = 1; job <= nj; job++)); do flags+=(--shard "in:${translated[$2]}/$corpus/$job"); done
                if [[ $1 == main || $1 == labels@* ]]; then
                    translation_scores+=(--translation "MT of $corpus, $2${seed_suffix/.seed/, seed }" "in:$seed_dir/labels/$1/$corpus/scores.json")
                fi
            fi
            filtering "labels.$1.$corpus" "$train_cmd" espnet-ext step select-labels "in:$labels_config" "${flags[@]}" \
                "in:$prepared/$corpus" "in:$splits/$target" "out:$seed_dir/labels/$1/$corpus"
            texts+=("in:$seed_dir/labels/$1/$corpus/train.nbest")
        done
        if $st_transcripts; then texts+=("${transcripts[@]}"); fi
        tokens "$1" "${texts[@]}"
    }
    ((${#routes[@]} == 0)) || select_labels main "$labels"
    for variant in "${variants_swept[@]}"; do
        if [[ $variant == labels@* ]]; then
            select_labels "$variant" "${variant#*@}"
        else
            select_labels "$variant" "$labels" --set "${variant%@*}" "${variant#*@}"
        fi
    done

    # for_each_route ARRAY FUNCTION: a sweep's variants go out as one job array.
    for_each_route() {
        local route
        for route in "${routes[@]}"; do "$2" "$route" main; done
        in_array "$1"
        for route in "${variants_swept[@]}"; do "$2" "$route" "$route"; done
        in_array ''
    }

    begin_stage 8 "Speech translation"
    translate_speech() {
        local corpus epochs=$st_epochs flags=(--config "in:$st_config")
        case $1 in
        st_only) epochs=$((source_epochs + st_epochs)) ;;
        st_enhanced) flags+=(--transfer_from "in:$exp/asr/joint/network") ;;
        *) flags+=(--transfer_from "in:$exp/asr/source/network") ;;
        esac
        $st_transcripts || flags+=(--model_conf ctc_weight=0.0)
        for corpus in "${source_list[@]}"; do flags+=(--labels "in:$seed_dir/labels/$2/$corpus"); done
        train "st/$1" st "$2" "$epochs" "$sources" "${flags[@]}"
    }
    for_each_route sweep_st translate_speech

    begin_stage 9 "Direct transfer"
    if wants asr_transfer; then
        case $extra_epochs in
        source) adapt asr_transfer asr/longer target "$target_epochs" ;;
        target) adapt asr_transfer asr/source target $((st_epochs + target_epochs)) ;;
        esac
    fi

    begin_stage 10 "Transfer from speech translation"
    from_translation() { adapt "$1" "st/$1" "$2" "$target_epochs"; }
    for_each_route sweep_target from_translation

    begin_stage 11 "Decode"
    trained=("${system_list[@]}" "${variants_swept[@]}")
    declare_decoding "${trained[@]}"
    for route in "${routes[@]}" "${variants_swept[@]}"; do
        for corpus in "${source_list[@]}"; do
            decoding "bleu.$route.$corpus" score-translation "in:$exp/st/$route/network" "in:$work_dir/dump/$corpus" \
                "in:$seed_dir/labels/$(labels_of "$route")/$corpus" "out:$exp/st/$route/decode/$corpus"
            translation_scores+=(--translation "ST of $corpus, for $route${seed_suffix/.seed/, seed }" "in:$exp/st/$route/decode/$corpus/scores.json")
        done
    done

    begin_stage 12 "Score and export"
    declare_exports "${trained[@]}"
}
for_each_seed declare_models

begin_stage 11 "Decode"
declare_whisper "$target"

begin_stage 12 "Score and export"
baseline=scratch
if wants asr_transfer; then baseline=asr_transfer; fi
declare_results --baseline "$baseline" "${whisper_runs[@]}" "${translation_scores[@]}" "${scored[@]}"

run_plan
