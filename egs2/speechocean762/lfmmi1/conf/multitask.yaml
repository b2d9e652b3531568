# Overrides train.yaml for the multi-task model.
based_on: ../../../TEMPLATE/lfmmi1/conf/multitask.yaml
batch_size: 24
max_epoch: 12
