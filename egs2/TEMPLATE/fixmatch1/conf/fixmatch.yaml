# Laid over train.yaml for every system of stage 10.
fixmatch_conf:
  threshold: 0.65
  weight: 2.0
  unlabelled_ratio: 2
  refresh_interval: 25
  ema_decay: 0.98
  ctc_consistency: true
specaug_conf:
  time_masks_per_second: 4
  tempo: [0.85, 1.15]
optim_conf:
  lr: 0.008
batch_bins: 1200
max_epoch: 12
