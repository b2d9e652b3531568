# The sources sound unlike these tablets, so the copied layers learn at the full rate.
transfer_conf:
  lr_factor: 1
  keep_head: true
optim_conf:
  lr: 0.003
max_epoch: 10
