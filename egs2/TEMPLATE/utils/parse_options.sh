# shellcheck shell=bash
# parse_options "$@" sets the variable a_b from `--a-b value`, `--a_b value` or `--a-b=value`.
#
# The options are the variables named in the array `options`. One that holds true or false may
# stand without a value. An associative array takes KEY=VALUE and may be repeated; a value without
# a key is stored under "-". A later option overrides an earlier one.

die() {
    printf 'error: %s\n' "$*" >&2
    exit 1
}

# nearest WORD CANDIDATE...
nearest() {
    python3 -c 'import difflib, sys
print(*difflib.get_close_matches(sys.argv[1], sys.argv[2:], n=1, cutoff=0))' "${@/#-/ -}" | tr -d ' '
}

# one_of WORD CANDIDATE...
one_of() {
    local candidate
    for candidate in "${@:2}"; do [[ $candidate == "$1" ]] && return 0; done
    return 1
}

# shellcheck disable=SC2154  # the caller defines `options` and `usage`
parse_options() {
    local flag name value
    while (($#)); do
        [[ $1 == -h || $1 == --help ]] && usage && exit 0
        [[ $1 == --?* ]] || die "unexpected argument '$1'; options start with --, see --help"
        [[ $1 == *=* ]] && set -- "${1%%=*}" "${1#*=}" "${@:2}"
        flag=$1 name=${1#--}
        name=${name//-/_}
        shift
        one_of "$name" "${options[@]}" ||
            die "unknown option $flag; did you mean --$(nearest "${flag#--}" "${options[@]//_/-}")?"
        if [[ ${!name:-} == true || ${!name:-} == false ]]; then
            value=true
            [[ ${1:-} == true || ${1:-} == false ]] && value=$1 && shift
        else
            [[ $# -gt 0 && ($1 != --* || $name == *_args) ]] || die "$flag needs a value"
            value=$1
            shift
        fi
        set_option "$name" "$value"
    done
}

# shellcheck disable=SC2034  # it assigns through a reference
set_option() {
    local -n variable=$1
    if [[ $(declare -p "$1") != "declare -A"* ]]; then
        variable=$2
    elif [[ $2 =~ ^([A-Za-z0-9_]+)=(.*)$ ]]; then
        variable["${BASH_REMATCH[1]}"]=${BASH_REMATCH[2]}
    else
        variable["-"]=$2
    fi
}
