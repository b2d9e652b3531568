# A small Transformer, for CPUs and some thousand sentence pairs. All keys but `pieces` are ESPnet's.
pieces: 1000
frontend_conf:
  embed_dim: 128
encoder_conf:
  output_size: 128
  attention_heads: 4
  linear_units: 256
  num_blocks: 2
decoder_conf:
  attention_heads: 4
  linear_units: 256
  num_blocks: 2
model_conf:
  lsm_weight: 0.1
optim: muon
optim_conf:
  lr: 0.004
  weight_decay: 0.1
scheduler: warmup_decay
batch_bins: 800
max_epoch: 20
keep_nbest_models: 2
