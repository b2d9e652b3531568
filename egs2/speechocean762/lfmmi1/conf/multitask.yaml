# Laid over train.yaml for the multi-task model.
batch_size: 24
max_epoch: 12
