# The layers of Snyder et al.
xvector_conf:
  width: 512
  pooled_width: 1500
  size: 512
model_conf:
  chunk_frames: 200
optim: adam
optim_conf:
  lr: 0.001
scheduler: warmup_decay
batch_size: 128
num_workers: 2
max_epoch: 40
keep_nbest_models: 1
