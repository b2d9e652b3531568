# shellcheck shell=bash
# Stages 0 to 2, from downloads to checked and split data. They work on the array `corpora`.
#
# A corpus is either given with --data NAME=SOURCE, or comes from a provider: local/<provider>.sh,
# where the corpus is named <provider> or <provider>_<variant>.
# shellcheck disable=SC2154,SC2178  # common.sh and the driver define the rest; arrays go by name

declare -A corpus_dir=() data=() pitch_factors=() manifests=()
speed_factors="0.9 1.0 1.1"
normalize=false
letters=""
not_letters=""
allow_commands=false
size_to_data=false
options+=(corpus_dir data speed_factors normalize letters not_letters allow_commands size_to_data)
split_flags=() target_split_flags=() target_flags=() import_flags=()
declare -A language=()
# shellcheck disable=SC2034
data_usage="\
  --corpus-dir [PROVIDER=]DIR a corpus that is already on disk, so that it is not downloaded
  --data CORPUS=SOURCE        your own: a CSV or TSV file, an audio folder, Kaldi directories or manifests
  --normalize true|false      put transcripts in lower case, without punctuation or [tags]
  --letters MARKS, --not-letters MARKS   marks that are, or are not, letters of the orthography
  --allow-commands            run any command in a wav.scp, and not only the usual decoders
  --size-to-data true|false   lay conf/sizes.yaml over the shipped training config
  --speed-factors \"F...\"      speed perturbation (0.9 1.0 1.1)"

# provider_of CORPUS prints nothing if there is none.
provider_of() {
    local name
    for name in "$1" "${1%_*}"; do
        [[ -f $ESPNET_EXT_ROOT/local/$name.sh ]] && echo "$name" && return
    done
    return 0
}

# is_provided CORPUS also sets what local/<provider>.sh says about it.
is_provided() {
    local provider
    provider=$(provider_of "$1")
    # shellcheck source=/dev/null
    [[ -n $provider ]] && . "$ESPNET_EXT_ROOT/local/$provider.sh" && one_of "$1" "${variants[@]}"
}

# default_key ARRAY KEY: a value that was given without a key belongs to KEY.
default_key() {
    local -n array=$1
    if [[ -n ${array[-]+given} ]]; then
        array["$2"]=${array[-]}
        unset 'array[-]'
    fi
}

# check_keys ARRAY NAME...
check_keys() {
    local -n array=$1
    local key
    for key in "${!array[@]}"; do
        # A recipe may set something for a known corpus that this run does not use.
        one_of "$key" "${@:2}" || is_provided "$key" ||
            die "--${1//_/-} names '$key', which is not one of: ${*:2}"
    done
}

# check_paths ARRAY
check_paths() {
    local -n array=$1
    local key value
    for key in "${!array[@]}"; do
        value=${array[$key]}
        if [[ -n $value ]]; then existing value "--${1//_/-}"; fi
        array["$key"]=$value
    done
}

check_data_options() {
    local corpus provider factor variants
    providers=()
    if $allow_commands; then import_flags=(--allow-commands); fi
    default_key data "${corpora[0]}"
    default_key pitch_factors "${corpora[0]}"
    for corpus in "${corpora[@]}"; do
        [[ $corpus =~ ^[A-Za-z0-9_]+$ ]] || die "a corpus is named with letters, digits and _: '$corpus'"
        manifests[$corpus]=$work_dir/manifests/imported/$corpus
        if $list_stages; then data[$corpus]=.; fi # the list needs no data
        [[ -z ${data[$corpus]:-} ]] || continue
        provider=$(provider_of "$corpus")
        [[ -n $provider ]] || die "nothing provides the corpus '$corpus'; give --data $corpus=SOURCE"
        is_provided "$corpus" || die "unknown corpus '$corpus'; choose from: ${variants[*]}"
        manifests[$corpus]=$work_dir/manifests/$provider/$corpus
        one_of "$provider" "${providers[@]}" || providers+=("$provider")
    done
    default_key corpus_dir "${providers[0]:-none}"
    check_paths corpus_dir
    check_paths data
    local factors="$speed_factors ${pitch_factors[*]}"
    for factor in $factors; do
        [[ $factor =~ ^(0\.[5-9][0-9]*|1(\.[0-9]*)?)$ ]] || die "a factor is from 0.5 to 2, not '$factor'"
    done
}

declare_downloads() {
    local provider can_download terms
    for provider in "${providers[@]}"; do
        [[ -z ${corpus_dir[$provider]:-} ]] || continue
        # shellcheck source=/dev/null
        . "$ESPNET_EXT_ROOT/local/$provider.sh"
        $can_download || die "give --corpus-dir $provider=DIR. $terms"
        corpus_dir[$provider]=$work_dir/downloads/$provider
        # Not through the cluster, whose nodes are often offline.
        step "download.$provider" run.pl espnet-ext step download "$provider" "out:${corpus_dir[$provider]}"
    done
}

declare_manifests() {
    local provider corpus
    for provider in "${providers[@]}"; do
        step "manifests.$provider" "$train_cmd" espnet-ext step manifests "$provider" \
            "in:${corpus_dir[$provider]}" "out:$work_dir/manifests/$provider"
    done
    for corpus in "${corpora[@]}"; do
        [[ -z ${data[$corpus]:-} ]] || step "import.$corpus" "$train_cmd" espnet-ext step import-source \
            "${import_flags[@]}" "in:${data[$corpus]}" "out:${manifests[$corpus]}"
    done
}

# declare_splits TARGET...
declare_splits() {
    local corpus flags
    scored_corpora=("$@")
    for corpus in "${corpora[@]}"; do
        flags=("${split_flags[@]}" ${letters:+"--letters=$letters"} ${not_letters:+"--not-letters=$not_letters"})
        if one_of "$corpus" "$@"; then flags+=(--target "${target_split_flags[@]}"); fi
        if $normalize; then flags+=(--normalize); fi
        filtering "split.$corpus" "$train_cmd" espnet-ext step split "${flags[@]}" --prepared "$work_dir/data/$corpus" \
            "in:${manifests[$corpus]}" "listed:${manifests[$corpus]}/audio_files" "out:$work_dir/splits/$corpus"
    done
}

# declare_preparation CORPUS...: after declare_splits, for those whose speech is trained on.
declare_preparation() {
    local corpus factor other flags
    for corpus in "$@"; do
        flags=("listed:${manifests[$corpus]}/audio_files")
        for factor in $speed_factors; do flags+=(--speed "$factor"); done
        for factor in ${pitch_factors[$corpus]:-}; do flags+=(--pitch "$factor"); done
        for other in "${scored_corpora[@]}"; do
            if [[ $other == "$corpus" ]]; then
                flags+=("${target_flags[@]}")
            else
                flags+=(--other-target "in:$work_dir/splits/$other" "listed:${manifests[$other]}/audio_files")
            fi
        done
        filtering "prepare.$corpus" "$train_cmd" espnet-ext step prepare "${flags[@]}" \
            "in:$work_dir/splits/$corpus" "out:$work_dir/data/$corpus"
    done
}

# set_metric_flags CORPUS: the options by which a decoding step knows what to tune on.
set_metric_flags() {
    metric_flags=(--split "in:$work_dir/splits/$1" ${metric:+--metric "$metric"} ${language[$1]:+--spoken "${language[$1]}"})
}

# declare_features NAME CORPUS STEP WORD...: with --nj, as an array whose parts are then joined.
declare_features() {
    local job parts=() dump=$work_dir/dump/$2
    local command=(espnet-ext step "$3" "in:$features_config" "in:$work_dir/data/$2" "${@:4}")
    command+=("listed:${manifests[$2]}/audio_files")
    local kind=step launcher=$train_cmd
    if [[ -n $pretrained ]]; then
        kind=inference launcher=$cuda_cmd
        one_of "$2" "${scored_corpora[@]}" || command+=(--no-tests) # an encoder takes minutes for them
    fi
    if ((nj == 1)); then
        "$kind" "$1" "$launcher" "${command[@]}" "out:$dump"
        return
    fi
    in_array features
    for ((job = 1; job <= nj; job++)); do
        parts+=("$work_dir/dump_parts/$2/$job")
        "$kind" "$1.$job" "$launcher" "${command[@]}" "out:${parts[-1]}" --shard "$job" "$nj"
    done
    in_array ''
    step "$1" "$train_cmd" espnet-ext step join-dumps "${parts[@]/#/in:}" "out:$dump"
}

# declare_sizing CORPUS... replaces train_config, unless it is the user's own.
declare_sizing() {
    local folders=("${@/#/in:"$work_dir"/data/}")
    if ! $size_to_data || ! cmp -s "$train_config" "$template/$system_name/conf/train.yaml"; then return; fi
    step size_config run.pl espnet-ext step size-config "in:$train_config" "in:$sizes_config" \
        "${folders[@]}" "out:$work_dir/conf/train.yaml"
    train_config=$work_dir/conf/train.yaml
}
