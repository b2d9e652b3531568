# In place of train.yaml with --pretrained: a few TDNN-F layers on the encoder's frames.
encoder: cnn_tdnnf
encoder_conf:
  cnn_channels: []
  cnn_height_strides: []
  width: 256
  bottleneck: 64
  tdnnf_strides: [1, 2, 2]
  dropout: 0.1
  input_dropout: 0.2
head_conf:
  width: 192
specaug: spectral_augment
specaug_conf:
  freq_masks: 0
  time_masks_per_second: 2
  time_width: 6
optim: muon
optim_conf:
  lr: 0.004
  weight_decay: 0.15
scheduler: warmup_decay
batch_size: 16
max_epoch: 8
keep_nbest_models: 2
