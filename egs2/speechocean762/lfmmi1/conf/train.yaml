# The template's network, with a wider context for slow readers, stronger augmentation and more epochs.
encoder: cnn_tdnnf
encoder_conf:
  cnn_channels: [16, 32]
  cnn_height_strides: [2, 2]
  full_rate_layers: 0
  width: 320
  bottleneck: 64
  tdnnf_strides: [1, 1, 1, 1, 2, 2]
  dropout: 0.1
head_conf:
  width: 192
model_conf:
  consistency_weight: 0.2
specaug: spectral_augment
specaug_conf:
  freq_width: 10
  time_masks_per_second: 3
  time_width: 18
  warp: [0.88, 1.12]
  tempo: [0.85, 1.25]
optim: muon
optim_conf:
  lr: 0.004
  weight_decay: 0.15
scheduler: warmup_decay
batch_size: 16
max_epoch: 16
keep_nbest_models: 2
