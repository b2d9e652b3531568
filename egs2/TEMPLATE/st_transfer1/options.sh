# shellcheck shell=bash disable=SC2034,SC2154
# The options of st_transfer.sh, and their checks.

target=""
sources=""
systems="scratch asr_transfer st_transfer st_only st_enhanced"
labels=human
declare -A translations=() mt_model=() parallel_text=()
source_epochs=4
st_epochs=2
target_epochs=4
extra_epochs=source
st_transcripts=true
target_share=1
max_seconds=30
sweep=""
train_args=""
options+=(target sources systems labels translations mt_model parallel_text language source_epochs)
options+=(st_epochs target_epochs extra_epochs st_transcripts target_share max_seconds sweep)
options+=(train_args)
use_configs st_transfer1 features tokens train mt labels st adapt decode sizes pretrained
known_systems=(scratch asr_transfer st_transfer st_only st_enhanced)

usage() {
    cat <<END
Train attention recognisers that start from another language's speech. A rerun repeats only what is stale.

$common_usage

  --target CORPUS             the corpus to recognise
  --sources "CORPUS..."       the corpora to learn from first
  --language [CORPUS=]CODE    by default, the end of the corpus's name, as in mine_nl
  --target-share S            use only this share of the target's training utterances
  --max-seconds N             leave longer utterances out of training (30)
$data_usage

  --labels human|trained|pretrained   who translates the sources' transcripts
  --translations [CORPUS=]FILE        human: lines of "id translation"
  --parallel-text [CORPUS=]PREFIX     trained: PREFIX.<source language> and PREFIX.<target language>
  --mt-model [CORPUS=]NAME|DIR        pretrained: a Hugging Face translation model

  --systems "NAME..."         of ${known_systems[*]}
  --source-epochs N, --st-epochs N, --target-epochs N   every system trains for their sum
  --extra-epochs source|target        where asr_transfer spends the epochs of speech translation
  --st-transcripts true|false         CTC learns the source transcripts during speech translation
  --sweep "KEY=VALUE,..."     st_transfer again for each value of top_n, drop_share or labels

$pretrained_usage
$lm_usage

  --KIND-config FILE          KIND is one of: ${config_kinds[*]}
  --train-args "ARG..."       more options for the speech models' trainer, such as "--batch_bins 8000"
END
}

wants() { one_of "$1" "${system_list[@]}"; }

# Sets system_list, source_list, `corpora`, `variants_swept` and `label_kinds`: those that are needed.
check_st_transfer_options() {
    local name item value
    [[ -n $target ]] || die "--target needs a corpus"
    check_attention_options
    read -ra source_list <<<"$sources"
    ! one_of "$target" "${source_list[@]}" || die "the target $target cannot be a source too"
    for name in source_epochs st_epochs target_epochs; do
        [[ ${!name} =~ ^[1-9][0-9]*$ ]] || die "--${name//_/-} needs a number above 0"
    done
    one_of "$extra_epochs" source target || die "--extra-epochs must be source or target"
    if ! is_share "$target_share" || [[ $target_share == 0 ]]; then die "--target-share must be from 0 to 1"; fi
    variants_swept=() label_kinds=()
    if wants st_transfer || wants st_only || wants st_enhanced; then label_kinds=("$labels"); fi
    for item in $sweep; do
        [[ $item =~ ^(top_n|drop_share|labels)=([a-z0-9.,]+)$ ]] ||
            die "--sweep takes top_n=..., drop_share=... or labels=..., not '$item'"
        for value in ${BASH_REMATCH[2]//,/ }; do
            name=$labels
            [[ $item != labels=* ]] || name=$value
            one_of "${item%=*}@$value" "${variants_swept[@]}" || variants_swept+=("${item%=*}@$value")
            one_of "$name" "${label_kinds[@]}" || label_kinds+=("$name")
        done
    done
    for name in "$labels" "${label_kinds[@]}"; do
        one_of "$name" human trained pretrained || die "labels are human, trained or pretrained, not '$name'"
    done
    default_key data "$target"
    default_key language "$target"
    for name in translations mt_model parallel_text; do default_key "$name" "${source_list[0]:-none}"; done
    for name in data language translations mt_model parallel_text; do
        check_keys "$name" "$target" "${source_list[@]}"
    done
    if [[ ${system_list[*]} == scratch && -z $sweep ]]; then
        source_list=()
    elif ((${#source_list[@]} == 0)); then
        die "these systems need --sources"
    fi
    corpora=("$target" "${source_list[@]}")
}

# Fills in `language` and `translations`. Call it after check_data_options.
check_label_options() {
    local corpus spoken translated_into kind file
    check_paths translations
    for corpus in "${corpora[@]}"; do
        spoken=${corpus##*_} translated_into=()
        [[ -n ${data[$corpus]:-} ]] || is_provided "$corpus"
        : "${language[$corpus]:=$spoken}"
        if one_of "${language[$target]}" "${translated_into[@]}"; then
            : "${translations[$corpus]:=${manifests[$corpus]}/translations.${language[$target]}}"
        fi
    done
    if $list_stages; then label_kinds=(); fi # the list needs no data
    for corpus in "${source_list[@]}"; do
        for kind in "${label_kinds[@]}"; do
            case $kind in
            human) [[ -n ${translations[$corpus]:-} ]] || die "give --translations $corpus=FILE, or other --labels" ;;
            pretrained) [[ -n ${mt_model[$corpus]:-} ]] || die "give --mt-model $corpus=NAME" ;;
            trained)
                [[ -n ${parallel_text[$corpus]:-}${translations[$corpus]:-} ]] ||
                    die "give --parallel-text $corpus=PREFIX, or other --labels"
                [[ -n ${parallel_text[$corpus]:-} ]] || continue
                parallel_text[$corpus]=$(absolute "${parallel_text[$corpus]}")
                for file in "${parallel_text[$corpus]}".{"${language[$corpus]}","${language[$target]}"}; do
                    existing file --parallel-text
                done
                ;;
            esac
        done
    done
}
