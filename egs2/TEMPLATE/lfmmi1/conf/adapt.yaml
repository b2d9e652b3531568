max_epoch: 8
