# A BLSTM of under a million weights.
encoder: blstm
encoder_conf:
  num_layers: 3
  hidden_size: 96
  output_size: 96
  subsample: [2]
  dropout: 0.1
decoder: attention_lstm
decoder_conf:
  hidden_size: 96
  attention: location
  attention_size: 48
  dropout: 0.2
model_conf:
  ctc_weight: 0.5
  lsm_weight: 0.1
specaug: spectral_augment
specaug_conf:
  freq_width: 6
  time_masks_per_second: 1
  time_width: 6
optim: muon
optim_conf:
  lr: 0.012
  weight_decay: 0.1
scheduler: warmup_decay
batch_bins: 2400
num_iters_per_epoch: 100
keep_nbest_models: 1
