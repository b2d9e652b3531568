# The network of Rolland et al. (2022): 6 CNN and 7 TDNN-F layers shared, then 2 TDNN layers and a
# fully connected one for each corpus. The layer sizes are Kaldi's; the optimiser is ours.
encoder: cnn_tdnnf
encoder_conf:
  ivector_maps: 5
  cnn_channels: [48, 48, 64, 64, 64, 128]
  cnn_height_strides: [1, 1, 2, 1, 2, 2]
  full_rate_layers: 5
  width: 768
  bottleneck: 96
  tdnnf_strides: [0, 1, 1, 1, 1, 1, 1]
  dropout: 0.1
head_conf:
  tdnn_layers: 2
  width: 512
model_conf:
  leaky_hmm: 0.1
  xent_weight: 0.1
  output_l2: 5e-5
specaug: spectral_augment
optim: muon
optim_conf:
  lr: 0.002
  weight_decay: 0.05
scheduler: warmup_decay
batch_size: 64
max_epoch: 20
keep_nbest_models: 3
