# shellcheck shell=bash
# What every driver shares: the common options, and declaring and running steps.
# A driver is called by a recipe's run.sh, which sets RECIPE_DIR.
set -euo pipefail

template=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# shellcheck source=egs2/TEMPLATE/utils/parse_options.sh
. "$template/utils/parse_options.sh"

stage=0
stop_stage=12
work_dir=$RECIPE_DIR/work
cmd_backend=local
cores=""
ngpu=0
gpu_jobs=""
num_nodes=1
mixed_precision=false
nj=1
seed=""
seeds=""
metric=""
dry_run=false
list_stages=false
options=(stage stop_stage work_dir cmd_backend cores ngpu gpu_jobs num_nodes mixed_precision nj)
options+=(seed seeds metric dry_run list_stages)
# shellcheck disable=SC2034  # for the driver
common_usage="\
  --stage N, --stop-stage N   the first and last stage to run (0 and 12)
  --work-dir DIR              where everything is written
  --cmd-backend local|slurm   where the jobs run
  --cores N                   CPU cores that the running jobs share (all; 32 on Slurm)
  --ngpu N, --gpu-jobs N      a training's GPUs on each node (0), and such trainings at once (1; 8 on Slurm)
  --num-nodes N               nodes for each training, on Slurm (1)
  --mixed-precision           on GPUs
  --nj N                      jobs for each corpus's features and translations (1)
  --seed N                    of every training (0)
  --seeds \"N...\"              train with each of these, and report means and their spread
  --metric wer|cer            what is tuned and compared; CER where words have no spaces between them
  --list-stages, --dry-run    show the stages, or what would run and why"

# Jobs start in the recipe's folder, as in Kaldi. Paths in options count from where the user is.
caller_dir=$PWD
absolute() { (cd "$caller_dir" && realpath -ms -- "$1"); }

is_share() { [[ $1 =~ ^(0?\.[0-9]+|1(\.0*)?|0)$ ]]; }

# existing VARIABLE OPTION: make the path in VARIABLE absolute, and stop if nothing is there.
existing() {
    local -n path=$1
    path=$(absolute "$path")
    [[ -e $path ]] || die "$2: $path does not exist"
}

# shellcheck disable=SC2034,SC2154  # data.sh and pretrained.sh read these; train_config is set by name
# use_configs SYSTEM KIND...: each KIND_config is the recipe's file, or else the template's.
use_configs() {
    local kind
    system_name=$1 config_kinds=("${@:2}")
    for kind in "${config_kinds[@]}"; do
        printf -v "${kind}_config" %s "$RECIPE_DIR/conf/$kind.yaml"
        [[ -f $RECIPE_DIR/conf/$kind.yaml ]] || printf -v "${kind}_config" %s "$template/$1/conf/$kind.yaml"
        options+=("${kind}_config")
    done
    shipped_train_config=$train_config
}

check_common_options() {
    local name
    case $cmd_backend in
    local) : "${cores:=$(env -u OMP_NUM_THREADS nproc)}" "${gpu_jobs:=1}" ;;
    slurm) : "${cores:=32}" "${gpu_jobs:=8}" ;;
    *) die "--cmd-backend must be local or slurm, not '$cmd_backend'" ;;
    esac
    for name in stage stop_stage cores ngpu gpu_jobs num_nodes nj; do
        [[ ${!name} =~ ^(0|[1-9][0-9]*)$ ]] || die "--${name//_/-} needs a number, not '${!name}'"
    done
    ((num_nodes > 0 && nj > 0)) || die "--num-nodes and --nj count from 1"
    if $mixed_precision && ((ngpu == 0)); then die "--mixed-precision needs --ngpu"; fi
    [[ -z $seed || -z $seeds ]] || die "give --seed or --seeds, not both"
    seed_list=()
    for name in ${seeds:-$seed}; do
        [[ $name =~ ^(0|[1-9][0-9]{0,8})$ ]] || die "a seed is a whole number, not '$name'"
        one_of "$name" "${seed_list[@]}" || seed_list+=("$name")
    done
    one_of "$metric" '' wer cer || die "--metric must be wer or cer"
    [[ -n $work_dir ]] || die "--work-dir needs a folder"
    work_dir=$(absolute "$work_dir")
    for name in "${config_kinds[@]}"; do existing "${name}_config" "--$name-config"; done
    cd "$RECIPE_DIR"
    # shellcheck source=egs2/TEMPLATE/path.sh
    . ./path.sh
    # shellcheck source=egs2/TEMPLATE/cmd.sh
    . ./cmd.sh
    ((num_nodes == 1)) || [[ $cuda_cmd == *slurm.pl* ]] || die "--num-nodes needs --cmd-backend slurm"
}

# The format of the plan is described in espnet_ext/recipe/plan.py.
plan=() seed_suffix="" result_flags=()
declare_in_plan() { plan+=("$#" "$@"); }
begin_stage() { declare_in_plan stage "$@"; }

# step NAME LAUNCHER COMMAND...: one job, with its own log and record.
step() { declare_in_plan step "$1$seed_suffix" "$2" 0 "${@:3}"; }

# training NAME COMMAND...: one of ESPnet's, on all its GPUs and nodes.
training() {
    local launcher=$cuda_cmd command=("${@:2}")
    if $mixed_precision; then command+=(--use_amp true); fi
    if ((num_nodes > 1)); then # as espnet2.bin.launch has it
        launcher+=" --num-nodes $num_nodes"
        command=(srun --export=ALL --whole --kill-on-bad-exit=1 "${command[@]}" --dist_launcher slurm)
    fi
    declare_in_plan training "$1$seed_suffix" "$launcher" "$ngpu" "${command[@]}"
}

# inference NAME LAUNCHER COMMAND...: a long pass of a network, on one GPU if the run has any.
inference() {
    local device=cpu
    ((ngpu == 0)) || device=cuda
    declare_in_plan training "$1$seed_suffix" "$2" $((ngpu > 0)) "${@:3}" --device "$device"
}

# In stage 0, on the GPU's node: a login node's driver says nothing about it.
declare_gpu_check() {
    ((ngpu == 0)) || declare_in_plan training check_gpu "$cuda_cmd" 1 espnet-ext step check-gpu
}

# filtering NAME LAUNCHER COMMAND...: a step that keeps dev and test material out of training.
filtering() {
    local log=$work_dir/leaks/$1$seed_suffix.json
    step "$@" --leaks "out:$log"
    result_flags+=(--leaks "in:$log")
}

# for_each_seed FUNCTION: it declares what depends on $seed, and writes under $seed_dir and $exp.
# shellcheck disable=SC2034
for_each_seed() {
    for seed in "${seed_list[@]:-}"; do
        seed_dir=$work_dir seed_suffix=""
        [[ $seed == "${seed_list[0]:-}" ]] || seed_dir=$work_dir/seeds/$seed seed_suffix=.seed$seed
        exp=$seed_dir/exp
        "$1"
    done
    seed_dir=$work_dir seed_suffix="" exp=$work_dir/exp
}

# declare_results OPTION...
declare_results() {
    step results run.pl espnet-ext step results "$@" "${result_flags[@]}" \
        "out:$work_dir/exp/results.json" "out:$work_dir/exp/RESULTS.md" "out:$work_dir/exp/report.html"
}

# in_array NAME: the steps that follow are submitted as one job array, until `in_array ''`.
in_array() { declare_in_plan array "$1"; }

run_plan() {
    local mode=run
    if $dry_run; then mode=dry-run; fi
    if $list_stages; then mode=list-stages; fi
    [[ -n ${ESPNET_EXT_INSTALLED:-} ]] || "$ESPNET_EXT_ROOT/tools/make_venv.sh"
    # exec, so that a signal sent to the recipe reaches the process that owns the jobs.
    OMP_NUM_THREADS=1 exec espnet-ext step run-plan --mode "$mode" --work-dir "$work_dir" --cores "$cores" \
        --gpu-jobs "$gpu_jobs" --stage "$stage" --stop-stage "$stop_stage" \
        < <(printf '%s\0' "${plan[@]}")
}
