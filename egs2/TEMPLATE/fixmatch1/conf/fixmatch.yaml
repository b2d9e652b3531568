# Overrides train.yaml for every system of stage 10.
# The threshold is the best of those tried on AN4's dev set, for static prefixes.
fixmatch_conf:
  threshold: 0.5
  weight: 1.5
  unlabelled_ratio: 1.5
  refresh_interval: 25
  ema_decay: 0.98
  ctc_consistency: true
optim_conf:
  lr: 0.008
max_epoch: 5
