# The template, for one voice and two minutes of training.
based_on: ../../../TEMPLATE/fixmatch1/conf/train.yaml
specaug_conf:
  time_masks_per_second: 1
  warp: null
  tempo: null
optim_conf:
  lr: 0.012
batch_bins: 2000
max_epoch: 4
