# The base model: a BLSTM of under a million weights, for CPUs. docs/fixmatch.md explains the keys.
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
  dropout: 0.1
model_conf:
  ctc_weight: 0.5
  lsm_weight: 0.05
specaug: spectral_augment
specaug_conf:
  freq_width: 8
  time_masks_per_second: 2
  time_width: 8
  warp: [0.9, 1.1]
  tempo: [0.85, 1.15]
optim: muon
optim_conf:
  lr: 0.008
  weight_decay: 0.1
scheduler: warmup_decay
batch_bins: 1200
num_iters_per_epoch: 100
max_epoch: 22
keep_nbest_models: 2
