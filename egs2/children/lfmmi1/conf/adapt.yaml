# Overrides train.yaml for transfer, as Kaldi does it: a new head on slower shared layers.
based_on: ../../../TEMPLATE/lfmmi1/conf/adapt.yaml
transfer_conf:
  keep_head: false
max_epoch: 10
