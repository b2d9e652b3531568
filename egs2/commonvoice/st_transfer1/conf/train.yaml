# Bérard's network at full size. The CTC branch, masks and optimiser are ours.
encoder: berard
encoder_conf:
  dense_sizes: [256, 128]
  conv_channels: [16, 16]
  num_layers: 3
  hidden_size: 256
decoder: berard
decoder_conf:
  embed_size: 128
  num_layers: 2
  hidden_size: 512
  attention: add
  attention_size: 512
  output_size: 128
model_conf:
  ctc_weight: 0.3
  lsm_weight: 0.1
specaug: spectral_augment
specaug_conf:
  freq_width: 27
  time_masks_per_second: 0.5
  time_width: 40
optim: muon
optim_conf:
  lr: 0.002
  weight_decay: 0.05
scheduler: warmup_decay
batch_bins: 40000
num_iters_per_epoch: 1000
num_workers: 2
keep_nbest_models: 5
