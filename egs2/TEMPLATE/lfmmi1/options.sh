# shellcheck shell=bash disable=SC2034,SC2154
# The options of lfmmi.sh, and their checks.

targets=""
sources=""
systems="mono"
engine=native
shared_model=""
ivectors=none
train_args=""
confident_share=0.75
rescore=""
declare -A lexicon=() arpa=() weight=() lm_sources=() lm_text=() general_lexicon=()
options+=(targets sources systems engine shared_model ivectors train_args lexicon arpa weight lm_sources)
options+=(pitch_factors lm_text confident_share rescore)
use_configs lfmmi1 features ivector lang lm train multitask adapt decode sizes pretrained

usage() {
    cat <<END
Train and score LF-MMI recognisers. A rerun repeats only what is stale.

$common_usage
  --engine native|k2          what computes the objective and decodes (native)

  --targets "CORPUS..."       the corpora to recognise; each also helps the others
  --sources "CORPUS..."       corpora that only help
  --systems "NAME..."         of mono, multitask, transfer, transfer_<source>, mltl, mltl_olo, self_training
  --shared-model DIR          adapt this trained model, instead of a new multi-task one, for mltl
  --weight CORPUS=W           a corpus's weight in multi-task training (1)

$data_usage
$unlabelled_usage
  --confident-share S         of the untranscribed speech, that self_training takes (0.75)
  --pitch-factors CORPUS="F..."  more copies, with pitch and formants raised towards a child's
  --lexicon [CORPUS=]FILE     pronunciations; '' spells every word
  --arpa [CORPUS=]FILE        a word LM, instead of one from the training text
  --lm-text [CORPUS=]FILE     more sentences for the word LM, one a line
  --lm-sources CORPUS="C..."  corpora whose training text joins that corpus's word LM
  --ivectors none|utterance|speaker   what an i-vector describes at test time

$pretrained_usage
  --rescore LANGUAGE          the decoder of a --pretrained Whisper chooses among the best hypotheses

  --KIND-config FILE          KIND is one of: ${config_kinds[*]}
  --train-args "ARG..."       more options for ESPnet's trainer, such as "--max_epoch 30"
END
}

check_lfmmi_options() {
    local name corpus has_lexicon needs_cmudict
    one_of "$engine" native k2 || die "--engine must be native or k2, not '$engine'"
    one_of "$ivectors" none utterance speaker || die "--ivectors must be none, utterance or speaker"
    if [[ -n $shared_model ]]; then
        existing shared_model --shared-model
        [[ -f $shared_model/network.json ]] || die "--shared-model: $shared_model is not a model folder"
        [[ ! -f $shared_model/encoder.safetensors || -n $pretrained ]] ||
            die "--shared-model is on a pretrained encoder; give the --pretrained options that it had"
        result_flags+=(--unchecked "$shared_model")
        features_config=$shared_model/features.json
        if [[ ! -f $shared_model/ivector.safetensors ]]; then
            ivectors=none
        elif [[ $ivectors == none ]]; then
            ivectors=utterance
        fi
    fi
    [[ -z $pretrained || $ivectors == none ]] || die "i-vectors need filterbanks, and --pretrained has none"
    [[ -z $rescore || (-n $pretrained && -z $pretrained_layers && $tuned_layers == 0) ]] ||
        die "--rescore needs a --pretrained Whisper with all its layers frozen"
    for name in lexicon arpa weight lm_sources lm_text; do
        default_key "$name" "${target_list[0]}"
        check_keys "$name" "${named_corpora[@]}"
    done
    check_keys data "${named_corpora[@]}"
    check_keys pitch_factors "${named_corpora[@]}"
    check_paths lexicon
    check_paths arpa
    check_paths lm_text
    for corpus in "${!lm_text[@]}"; do
        [[ -z ${lm_text[$corpus]} || -z ${arpa[$corpus]:-} ]] || die "give --lm-text or --arpa, not both"
    done
    if ! is_share "$confident_share" || [[ $confident_share == 0 ]]; then die "--confident-share must be from 0 to 1"; fi
    for corpus in "${corpora[@]}"; do
        [[ ${weight[$corpus]:=1} =~ ^[0-9]*\.?[0-9]+$ ]] || die "--weight $corpus needs a number"
        [[ -z ${lexicon[$corpus]+given} && -z ${data[$corpus]:-} ]] || continue
        needs_cmudict=false
        if is_provided "$corpus" && $has_lexicon; then lexicon[$corpus]=${manifests[$corpus]}/lexicon.txt; fi
        if $needs_cmudict; then general_lexicon[$corpus]=$work_dir/lexicons/$corpus.txt; fi
    done
}

# Sets target_list, named_corpora, system_list, trained_corpora, and `corpora`, which adds those for LMs.
resolve_systems() {
    local name corpus known=(mono multitask mltl mltl_olo self_training) needed
    read -ra target_list <<<"$targets"
    ((${#target_list[@]})) || die "--targets needs a corpus"
    named_corpora=()
    for corpus in $targets $sources; do
        one_of "$corpus" "${named_corpora[@]}" || named_corpora+=("$corpus")
    done
    system_list=()
    for name in $systems; do
        if [[ $name == transfer ]]; then
            system_list+=("${named_corpora[@]/#/transfer_}")
            continue
        fi
        one_of "$name" "${known[@]}" "${named_corpora[@]/#/transfer_}" ||
            die "unknown system '$name'; did you mean $(nearest "$name" "${known[@]}" "${named_corpora[@]/#/transfer_}")?"
        system_list+=("$name")
    done
    ((${#system_list[@]})) || die "--systems needs a name"
    # The system that self_training starts from, and that labels for it.
    teacher=mono
    if one_of mltl "${system_list[@]}"; then teacher=mltl; fi
    if one_of self_training "${system_list[@]}" && ! one_of "$teacher" "${system_list[@]}"; then
        system_list=("$teacher" "${system_list[@]}")
    fi
    if one_of self_training "${system_list[@]}"; then system_list+=(continued); fi
    default_key lm_sources "${target_list[0]}"
    needed=$targets
    for name in "${system_list[@]}"; do
        case $name in
        mono | self_training | continued) continue ;;
        mltl) [[ -z $shared_model ]] || continue ;;&
        transfer_*) needed+=" ${name#transfer_}" ;;
        *) needed+=" $sources" ;;
        esac
        ((${#named_corpora[@]} > 1)) || die "the system $name needs a second corpus; give --sources"
    done
    trained_corpora=()
    for corpus in "${named_corpora[@]}"; do
        if [[ " $needed " == *" $corpus "* ]]; then trained_corpora+=("$corpus"); fi
    done
    for corpus in $targets; do needed+=" ${lm_sources[$corpus]:-}"; done
    corpora=()
    for corpus in $needed; do
        one_of "$corpus" "${named_corpora[@]}" || die "'$corpus' is not in --targets or --sources"
    done
    for corpus in "${named_corpora[@]}"; do
        if [[ " $needed " == *" $corpus "* ]]; then corpora+=("$corpus"); fi
    done
}
