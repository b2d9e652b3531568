# In place of train.yaml with --pretrained: one BLSTM layer on the encoder's frames.
encoder: blstm
encoder_conf:
  num_layers: 1
  hidden_size: 96
  output_size: 96
  subsample: [1]
  dropout: 0.2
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
  freq_width: 100
  time_masks_per_second: 2
  time_width: 5
optim: muon
optim_conf:
  lr: 0.008
  weight_decay: 0.1
scheduler: warmup_decay
batch_bins: 1600
num_iters_per_epoch: 100
max_epoch: 6
keep_nbest_models: 1
