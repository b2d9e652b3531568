# The template's network, with stronger augmentation and more epochs.
encoder: cnn_tdnnf
encoder_conf:
  cnn_channels: [16, 32]
  cnn_height_strides: [2, 2]
  full_rate_layers: 0
  width: 320
  bottleneck: 64
  tdnnf_strides: [1, 1, 1, 1, 1, 1]
  dropout: 0.1
head_conf:
  width: 192
specaug: spectral_augment
specaug_conf:
  freq_width: 10
  time_masks_per_second: 2.5
  time_width: 15
  warp: [0.88, 1.12]
optim: muon
optim_conf:
  lr: 0.004
  weight_decay: 0.1
scheduler: warmup_decay
batch_size: 24
max_epoch: 20
keep_nbest_models: 3
