# Laid over train.yaml for transfer. More epochs raise the dev WER.
transfer_conf:
  lr_factor: 0.25
  keep_head: true
max_epoch: 1
