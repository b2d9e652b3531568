# The template's network, narrower: each language has one voice and 15 minutes of speech.
encoder: cnn_tdnnf
encoder_conf:
  cnn_channels: [16, 32]
  cnn_height_strides: [2, 2]
  full_rate_layers: 0
  width: 256
  bottleneck: 48
  tdnnf_strides: [1, 1, 1, 1, 1]
  dropout: 0.1
head_conf:
  width: 128
specaug: spectral_augment
optim: muon
optim_conf:
  lr: 0.005
  weight_decay: 0.05
scheduler: warmup_decay
batch_size: 16
max_epoch: 7
keep_nbest_models: 2
