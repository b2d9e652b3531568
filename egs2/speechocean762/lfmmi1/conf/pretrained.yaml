# In place of train.yaml with --pretrained. The template's, with stronger augmentation.
encoder: cnn_tdnnf
encoder_conf:
  cnn_channels: []
  cnn_height_strides: []
  width: 256
  bottleneck: 64
  tdnnf_strides: [1, 2, 3]
  dropout: 0.1
  input_dropout: 0.3
head_conf:
  width: 192
model_conf:
  consistency_weight: 0.2
specaug: spectral_augment
specaug_conf:
  freq_masks: 0
  time_masks_per_second: 5
  time_width: 8
  tempo: [0.85, 1.25]
optim: muon
optim_conf:
  lr: 0.004
  weight_decay: 0.15
scheduler: warmup_decay
batch_size: 16
max_epoch: 8
keep_nbest_models: 2
