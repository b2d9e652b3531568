#!/usr/bin/env bash
# Train and score each method on Asterisk's prompts. The first run creates .venv.
#   ./run.sh [--recipe lfmmi|fixmatch|st_transfer] [--stage 0] [--stop-stage 12] [--work-dir DIR] [recipe options]
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)

die() {
    printf 'error: %s\n' "$*" >&2
    exit 1
}

recipes=(lfmmi fixmatch st_transfer)
for_all_recipes=(stage stop-stage cmd-backend cores ngpu gpu-jobs num-nodes mixed-precision nj)
for_all_recipes+=(seed seeds metric dry-run list-stages corpus-dir)
recipe=""
work_dir=$root/work
rest=()
while (($#)); do
    case $1 in
    --recipe=* | --work[-_]dir=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" ;;
    --recipe | --work[-_]dir)
        [[ -n ${2:-} ]] || die "$1 needs a value"
        if [[ $1 == --recipe ]]; then recipe=$2; else work_dir=$2; fi
        shift 2
        ;;
    *) rest+=("$1") && shift ;;
    esac
done
for word in "${rest[@]}"; do
    # Any other option belongs to one recipe: the first, unless --recipe names it.
    name=${word%%=*}
    name=${name//_/-}
    [[ $name != -* || " ${for_all_recipes[*]} " == *" ${name#--} "* ]] || recipe=${recipe:-${recipes[0]}}
done

# Sets `command`. The later recipes use the first one's download, unless they have their own.
set_command() {
    local first=$work_dir/${recipes[0]}
    command=("$root/egs2/asterisk/${recipe}1/run.sh" --work-dir "$work_dir/$recipe")
    if [[ ! -f $work_dir/$recipe/records/download.asterisk.json ]] && grep -qs '"command"' "$first/records/download.asterisk.json"; then
        command+=(--corpus-dir "asterisk=$first/downloads/asterisk")
    fi
    command+=("${rest[@]}")
}

if [[ -n $recipe ]]; then
    [[ " ${recipes[*]} " == *" $recipe "* ]] || die "unknown recipe '$recipe'; choose from: ${recipes[*]}"
    set_command
    exec "${command[@]}"
fi

# In the background, as bash runs a trap only between foreground commands.
trap 'kill -TERM $! && wait $!; exit 143' INT TERM HUP
for recipe in "${recipes[@]}"; do
    printf '\n== %s ==\n' "$recipe"
    set_command
    "${command[@]}" &
    wait $!
done

summary=("${recipes[@]/#/"$work_dir"/}")
# shellcheck source=egs2/TEMPLATE/path.sh
. "$root/egs2/TEMPLATE/path.sh"
if [[ ! " ${rest[*]} " =~ \ --(dry[-_]run|list[-_]stages|stop[-_]stage[\ =]([0-9]|1[01]))\  ]]; then
    printf '\n== summary, after %d min %d s ==\n' $((SECONDS / 60)) $((SECONDS % 60))
    espnet-ext step summary "${summary[@]}"
fi
