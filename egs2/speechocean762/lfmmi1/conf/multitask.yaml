# With adapt.yaml, the children are seen as often as by the monolingual model.
batch_size: 32
max_epoch: 16
