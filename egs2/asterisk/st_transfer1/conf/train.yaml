# A BLSTM, which learns from so little speech sooner than Bérard's network.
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
  dropout: 0.1
