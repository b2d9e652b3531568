batch_size: 32
