# Overrides train.yaml for the multi-task and leave-one-out models.
batch_size: 32
max_epoch: 8
