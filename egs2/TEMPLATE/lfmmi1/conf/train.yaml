# A CNN-TDNN-F of under a million weights, for CPUs. docs/lfmmi.md explains the keys.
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
optim: muon
optim_conf:
  lr: 0.004
  weight_decay: 0.05
scheduler: warmup_decay
batch_size: 16
max_epoch: 10
keep_nbest_models: 2
