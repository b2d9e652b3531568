# With adapt.yaml, a language is seen as often as by its monolingual model.
batch_size: 24
max_epoch: 5
