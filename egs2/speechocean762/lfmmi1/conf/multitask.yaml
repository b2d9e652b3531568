# With adapt.yaml, the children are seen as often as by the monolingual model.
batch_size: 24
max_epoch: 12
