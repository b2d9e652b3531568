# Bérard's network at under a million weights, for CPUs. docs/st_transfer.md explains the keys.
encoder: berard
encoder_conf:
  dense_sizes: [96, 48]
  conv_channels: [4]
  num_layers: 2
  hidden_size: 96
  dropout: 0.1
decoder: berard
decoder_conf:
  embed_size: 32
  hidden_size: 96
  attention: location
  attention_size: 48
  output_size: 96
  dropout: 0.1
model_conf:
  ctc_weight: 0.5
  lsm_weight: 0.05
specaug: spectral_augment
specaug_conf:
  freq_width: 8
  time_masks_per_second: 1
  time_width: 8
optim: muon
optim_conf:
  lr: 0.012
  weight_decay: 0.1
scheduler: warmup_decay
batch_bins: 2000
num_iters_per_epoch: 100
keep_nbest_models: 1
