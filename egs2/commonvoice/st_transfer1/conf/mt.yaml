# A base Transformer with three layers on each side, as the paper's smallest.
based_on: ../../../TEMPLATE/st_transfer1/conf/mt.yaml
pieces: 10000
frontend_conf:
  embed_dim: 512
encoder_conf:
  output_size: 512
  attention_heads: 8
  linear_units: 2048
  num_blocks: 3
decoder_conf:
  attention_heads: 8
  linear_units: 2048
  num_blocks: 3
optim_conf:
  lr: 0.001
  weight_decay: 0.05
batch_bins: 12000
num_iters_per_epoch: 1000
num_workers: 2
max_epoch: 50
keep_nbest_models: 5
