# Overrides train.yaml for transfer.
based_on: ../../../TEMPLATE/lfmmi1/conf/adapt.yaml
max_epoch: 2
