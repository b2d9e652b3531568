# shellcheck shell=bash disable=SC2034,SC2154
# The options of lfmmi.sh, and their checks.

targets=""
sources=""
systems="mono"
engine=native
shared_model=""
ivectors=none
train_args=""
declare -A lexicon=() arpa=() weight=() lm_sources=()
options+=(targets sources systems engine shared_model ivectors train_args lexicon arpa weight lm_sources)
options+=(pitch_factors)
use_configs lfmmi1 features ivector lang lm train multitask adapt decode sizes

usage() {
    cat <<END
Train and score LF-MMI recognisers. A rerun repeats only what is stale.

$common_usage
  --engine native|k2          what computes the objective and decodes (native)

  --targets "CORPUS..."       the corpora to recognise; each also helps the others
  --sources "CORPUS..."       corpora that only help
  --systems "NAME..."         of mono, multitask, transfer, transfer_<source>, mltl, mltl_olo
  --shared-model DIR          adapt this trained model, instead of a new multi-task one, for mltl
  --weight CORPUS=W           a corpus's weight in multi-task training (1)

$data_usage
  --pitch-factors CORPUS="F..."  more copies, with pitch and formants raised towards a child's
  --lexicon [CORPUS=]FILE     pronunciations; '' spells every word
  --arpa [CORPUS=]FILE        a word LM, instead of one from the training text
  --lm-sources CORPUS="C..."  corpora whose training text joins that corpus's word LM
  --ivectors none|utterance|speaker   what an i-vector describes at test time

  --KIND-config FILE          KIND is one of: ${config_kinds[*]}
  --train-args "ARG..."       more options for ESPnet's trainer, such as "--max_epoch 30"
END
}

check_lfmmi_options() {
    local name corpus has_lexicon
    one_of "$engine" native k2 || die "--engine must be native or k2, not '$engine'"
    one_of "$ivectors" none utterance speaker || die "--ivectors must be none, utterance or speaker"
    if [[ -n $shared_model ]]; then
        existing shared_model --shared-model
        [[ -f $shared_model/network.json ]] || die "--shared-model: $shared_model is not a model folder"
        features_config=$shared_model/features.json
        if [[ ! -f $shared_model/ivector.safetensors ]]; then
            ivectors=none
        elif [[ $ivectors == none ]]; then
            ivectors=utterance
        fi
    fi
    for name in lexicon arpa weight lm_sources; do
        default_key "$name" "${target_list[0]}"
        check_keys "$name" "${named_corpora[@]}"
    done
    check_keys data "${named_corpora[@]}"
    check_keys pitch_factors "${named_corpora[@]}"
    check_paths lexicon
    check_paths arpa
    for corpus in "${corpora[@]}"; do
        [[ ${weight[$corpus]:=1} =~ ^[0-9]*\.?[0-9]+$ ]] || die "--weight $corpus needs a number"
        [[ -z ${lexicon[$corpus]+given} && -z ${data[$corpus]:-} ]] || continue
        if is_provided "$corpus" && $has_lexicon; then lexicon[$corpus]=${manifests[$corpus]}/lexicon.txt; fi
    done
}

# Sets target_list, named_corpora, system_list, and `corpora`: those that the systems need.
resolve_systems() {
    local name corpus known=(mono multitask mltl mltl_olo) needed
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
    default_key lm_sources "${target_list[0]}"
    needed=$targets
    for corpus in $targets; do needed+=" ${lm_sources[$corpus]:-}"; done
    for name in "${system_list[@]}"; do
        case $name in
        mono) continue ;;
        mltl) [[ -z $shared_model ]] || continue ;;&
        transfer_*) needed+=" ${name#transfer_}" ;;
        *) needed+=" $sources" ;;
        esac
        ((${#named_corpora[@]} > 1)) || die "the system $name needs a second corpus; give --sources"
    done
    corpora=()
    for corpus in $needed; do
        one_of "$corpus" "${named_corpora[@]}" || die "'$corpus' is not in --targets or --sources"
    done
    for corpus in "${named_corpora[@]}"; do
        if [[ " $needed " == *" $corpus "* ]]; then corpora+=("$corpus"); fi
    done
}
