# The layers of Snyder et al.
based_on: ../../../TEMPLATE/fixmatch1/conf/xvector.yaml
xvector_conf:
  width: 512
  pooled_width: 1500
  size: 512
model_conf:
  chunk_frames: 200
optim: adam
optim_conf:
  lr: 0.001
batch_size: 128
num_workers: 2
max_epoch: 40
num_iters_per_epoch: null
