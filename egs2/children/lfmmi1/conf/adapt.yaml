# Laid over train.yaml for transfer, as Kaldi does it: a new head on slower shared layers.
transfer_conf:
  lr_factor: 0.25
  keep_head: false
max_epoch: 10
