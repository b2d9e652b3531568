# Overrides train.yaml for every system of stage 10.
# A weak base model passes a higher threshold too rarely.
fixmatch_conf:
  threshold: 0.6
  weight: 1.0
  ema_decay: 0.95
  ctc_consistency: true
optim_conf:
  lr: 0.005
max_epoch: 1
num_iters_per_epoch: 150
