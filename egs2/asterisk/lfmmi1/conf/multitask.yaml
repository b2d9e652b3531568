# With adapt.yaml, a language is seen as often as by its monolingual model.
based_on: ../../../TEMPLATE/lfmmi1/conf/multitask.yaml
batch_size: 24
max_epoch: 5
