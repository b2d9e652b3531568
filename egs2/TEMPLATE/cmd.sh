# shellcheck shell=bash
# How jobs are launched. Any launcher with Kaldi's interface will do, such as your site's
# "slurm.pl --config conf/slurm.conf". A variable that is already set is kept.
export train_cmd="${train_cmd:-run.pl}"   # data, features and graphs
export cuda_cmd="${cuda_cmd:-run.pl}"     # training
export decode_cmd="${decode_cmd:-run.pl}" # decoding
