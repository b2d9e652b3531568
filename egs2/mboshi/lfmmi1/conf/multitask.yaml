# Two epochs of six hours, each with three speed copies, are what a CPU can afford.
batch_size: 24
max_epoch: 2
keep_nbest_models: 1
specaug_conf:
  warp: [0.9, 1.1]
