# Overrides train.yaml for fixmatch, and then for self_training and continued too.
fixmatch_conf:
  unlabelled_ratio: 2
  ema_decay: 0.998
transfer_conf:
  lr_factor: 1
  keep_head: true
specaug_conf:
  freq_width: 8
  time_masks_per_second: 2
  time_width: 16
  tempo: [0.85, 1.15]
optim_conf:
  lr: 0.003
  weight_decay: 0.03
max_epoch: 2
keep_nbest_models: 1
