# shellcheck shell=bash
# What the three drivers share. A driver sources this with the user's options, lists its stages,
# and calls run_stages. The recipe's run.sh has set RECIPE_DIR.
set -euo pipefail

options=("$@")
declarations=()
called_from=$PWD

# cmd.sh needs this one option. espnet_ext/recipes/ reads and checks them all.
export cmd_backend=local
while (($#)); do
    case $1 in
    --cmd[-_]backend) cmd_backend=${2:-} ;;
    --cmd[-_]backend=*) cmd_backend=${1#*=} ;;
    esac
    shift
done

# Jobs start in the recipe's folder, as in Kaldi.
cd "$RECIPE_DIR"
# shellcheck source=egs2/TEMPLATE/path.sh
. ./path.sh
# shellcheck source=egs2/TEMPLATE/cmd.sh
. ./cmd.sh

# stage NUMBER NAME LAUNCHER TITLE: espnet_ext/recipes/ knows the steps of each NAME.
# Two kinds of step do not use LAUNCHER: one with a GPU goes through $cuda_cmd, and a download,
# check or export runs on this machine.
stage() { declarations+=(--stage "$@"); }

# shell_step STAGE NAME LAUNCHER COMMAND...: a step of your own, for local/steps.sh.
shell_step() {
    local command=("${@:4}")
    declarations+=(--shell-step "$1" "$2" "$3" "${command[*]@Q}")
}

# run_stages METHOD
run_stages() {
    # shellcheck source=/dev/null
    [[ ! -f local/steps.sh ]] || . local/steps.sh
    [[ -n ${ESPNET_EXT_INSTALLED:-} ]] || "$ESPNET_EXT_ROOT/tools/make_venv.sh"
    # exec, so that a signal sent to the recipe reaches the process that owns the jobs.
    OMP_NUM_THREADS=1 exec espnet-ext run-recipe "$1" --called-from "$called_from" \
        --gpu-launcher "$cuda_cmd" "${declarations[@]}" -- "${options[@]}"
}
