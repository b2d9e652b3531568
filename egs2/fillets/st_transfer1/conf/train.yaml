# A BLSTM of under a million weights.
based_on: ../../../TEMPLATE/st_transfer1/conf/train.yaml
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
  lsm_weight: 0.1
specaug_conf:
  freq_width: 6
  time_width: 6
batch_bins: 2400
