# Laid over train.yaml for every system of stage 10: the template's, with larger batches.
fixmatch_conf:
  threshold: 0.7
  weight: 1.5
  ema_decay: 0.98
  ctc_consistency: true
  refresh_interval: 20
optim_conf:
  lr: 0.008
batch_bins: 6000
max_epoch: 5
