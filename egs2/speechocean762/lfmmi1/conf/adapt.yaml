# Overrides train.yaml for transfer. More epochs raise the dev WER.
based_on: ../../../TEMPLATE/lfmmi1/conf/adapt.yaml
max_epoch: 1
