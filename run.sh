#!/usr/bin/env bash
# Train and score a recogniser on Asterisk's prompts. The first run creates .venv.
#   ./run.sh [--recipe lfmmi] [--stage 0] [--stop-stage 12] [--work-dir DIR] [recipe options]
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# shellcheck source=egs2/TEMPLATE/utils/parse_options.sh
. "$root/egs2/TEMPLATE/utils/parse_options.sh"

recipe=lfmmi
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
[[ -x $root/egs2/asterisk/${recipe}1/run.sh ]] || die "unknown recipe '$recipe'; choose from: lfmmi"
exec "$root/egs2/asterisk/${recipe}1/run.sh" --work-dir "$work_dir/$recipe" "${rest[@]}"
