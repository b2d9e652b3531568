# Laid over train.yaml for every system of stage 10.
fixmatch_conf:
  threshold: 0.7
  weight: 1.0
  ctc_consistency: prefix
optim_conf:
  lr: 0.005
max_epoch: 6
