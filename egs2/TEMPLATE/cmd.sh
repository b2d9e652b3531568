# shellcheck shell=bash
# How jobs are launched. A variable that is already set is kept, and any launcher with Kaldi's
# interface will do, such as your site's own "queue.pl --config conf/queue.conf".
launcher=run.pl
# By its path, as Kaldi's may be on PATH too.
[[ ${cmd_backend:-local} != slurm ]] || launcher=utils/slurm.pl
export train_cmd="${train_cmd:-$launcher}"   # data, features and graphs
export cuda_cmd="${cuda_cmd:-$launcher}"     # training
export decode_cmd="${decode_cmd:-$launcher}" # decoding
