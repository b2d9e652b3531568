#!/usr/bin/env bash
# Train and score each method on Asterisk's prompts. The first run creates .venv.
#   ./run.sh [--recipe lfmmi|fixmatch|st_transfer] [--stage 0] [--stop-stage 12] [--work-dir DIR] [recipe options]
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# shellcheck source=egs2/TEMPLATE/utils/parse_options.sh
. "$root/egs2/TEMPLATE/utils/parse_options.sh"

recipes=(lfmmi fixmatch st_transfer)
common=(stage stop-stage cmd-backend cores ngpu gpu-jobs num-nodes mixed-precision nj dry-run list-stages corpus-dir)
recipe=""
work_dir=$root/work
options=(recipe work_dir)
own=() rest=()
while (($#)); do
    case $1 in
    --recipe | --work[-_]dir) own+=("${@:1:2}") && shift $(($# > 1 ? 2 : 1)) ;;
    --recipe=* | --work[-_]dir=*) own+=("$1") && shift ;;
    *) rest+=("$1") && shift ;;
    esac
done
parse_options "${own[@]}"
[[ -n $work_dir ]] || die "--work-dir needs a folder"
for word in "${rest[@]}"; do
    # Any other option belongs to one recipe: the first, unless --recipe names it.
    name=${word%%=*}
    [[ $name != -* ]] || one_of "${name//_/-}" "${common[@]/#/--}" || recipe=${recipe:-${recipes[0]}}
done
if [[ -n $recipe ]]; then
    one_of "$recipe" "${recipes[@]}" || die "unknown recipe '$recipe'; choose from: ${recipes[*]}"
    exec "$root/egs2/asterisk/${recipe}1/run.sh" --work-dir "$work_dir/$recipe" "${rest[@]}"
fi

# In the background, as bash runs a trap only between foreground commands.
trap 'kill -TERM $! && wait $!; exit 143' INT TERM HUP
for recipe in "${recipes[@]}"; do
    printf '\n== %s ==\n' "$recipe"
    "$root/egs2/asterisk/${recipe}1/run.sh" --work-dir "$work_dir/$recipe" "${rest[@]}" &
    wait $!
done

summary=("${recipes[@]/#/"$work_dir"/}")
# shellcheck source=egs2/TEMPLATE/path.sh
. "$root/egs2/TEMPLATE/path.sh"
if [[ ! " ${rest[*]} " =~ \ --(dry[-_]run|list[-_]stages|stop[-_]stage[\ =]([0-9]|1[01]))\  ]]; then
    printf '\n== summary, after %d min %d s ==\n' $((SECONDS / 60)) $((SECONDS % 60))
    espnet-ext step summary "${summary[@]}"
fi
