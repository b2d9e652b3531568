# Overrides train.yaml for transfer.
transfer_conf:
  lr_factor: 0.25
  keep_head: true
max_epoch: 3
