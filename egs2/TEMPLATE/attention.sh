# shellcheck shell=bash disable=SC2154,SC2086  # the driver defines the rest; train_args is a list
# What the drivers for attention models share: checks, and stages 11 and 12 for the corpus $target.

word_lm=false
lm_text=""
arpa=""
options+=(word_lm lm_text arpa)
lm_file=""
# shellcheck disable=SC2034
lm_usage="\
  --word-lm true|false        decode with a word LM of the training text
  --lm-text FILE, --arpa FILE more sentences for that LM, one a line, or an LM in its place"

# Sets system_list.
check_attention_options() {
    local name
    read -ra system_list <<<"$systems"
    ((${#system_list[@]})) || die "--systems needs a name"
    for name in "${system_list[@]}"; do
        one_of "$name" "${known_systems[@]}" ||
            die "unknown system '$name'; did you mean $(nearest "$name" "${known_systems[@]}")?"
    done
    [[ $max_seconds =~ ^[0-9]+$ ]] || die "--max-seconds needs a whole number"
    for name in lm_text arpa; do
        [[ -z ${!name} ]] || { existing "$name" "--${name//_/-}" && word_lm=true; }
    done
    [[ -z $lm_text || -z $arpa ]] || die "give --lm-text or --arpa, not both"
}

# declare_check OPTION...
declare_check() {
    step check run.pl espnet-ext step check-attention --features "in:$features_config" \
        --tokens "in:$tokens_config" --decode "in:$decode_config" --train "in:$train_config" "$@" $train_args
}

# decoding NAME STEP ARGUMENT...: on one core, or on a GPU.
decoding() {
    local kind=step
    ((ngpu == 0)) || kind=inference
    "$kind" "$1" "$decode_cmd" espnet-ext step "$2" "in:$decode_config" "${@:3}"
}

declare_word_lm() {
    $word_lm || return 0
    lm_file=$work_dir/lm/lm.arpa
    filtering word_lm "$train_cmd" espnet-ext step word-lm "in:$template/lfmmi1/conf/lm.yaml" \
        "in:$work_dir/data/$target/train/text" "in:$work_dir/splits/$target" "out:$lm_file" \
        ${arpa:+--arpa "in:$arpa"} ${lm_text:+--text "in:$lm_text"}
}

# declare_decoding SYSTEM...
declare_decoding() {
    local system
    set_metric_flags "$target"
    for system in "$@"; do
        decoding "decode.$system" decode-attention "in:$exp/$system/$target/network" ${lm_file:+--lm "in:$lm_file"} \
            "in:$work_dir/data/$target" "in:$work_dir/dump/$target" "out:$exp/$system/$target/decode" "${metric_flags[@]}"
    done
}

# declare_exports SYSTEM... adds to `scored`, the options that name them to declare_results.
scored=()
declare_exports() {
    local system own
    for system in "$@"; do
        own=$exp/$system/$target
        step "export.$system" run.pl espnet-ext step export --method attention "$target" "in:$own/decode/search.json" \
            "in:$own/network" "in:$work_dir/splits/$target/cleaner.json" "${encoder_files[@]}" ${lm_file:+"in:$lm_file"} "out:$own/model"
        scored+=(--run "$system" "$target" "$seed" "in:$work_dir/data/$target" "in:$own/decode" "in:$own/model")
    done
}
