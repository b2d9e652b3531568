# Laid over train.yaml for every system of stage 10.
fixmatch_conf:
  threshold: 0.7
  weight: 1.5
  ema_decay: 0.98
  ctc_consistency: true
optim_conf:
  lr: 0.005
max_epoch: 5
