xvector_conf:
  width: 48
  pooled_width: 96
  size: 24
model_conf:
  chunk_frames: 60
optim: muon
optim_conf:
  lr: 0.01
scheduler: warmup_decay
batch_size: 32
num_iters_per_epoch: 100
max_epoch: 2
keep_nbest_models: 1
