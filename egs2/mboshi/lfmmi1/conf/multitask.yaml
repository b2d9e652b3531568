# For six hours of sources. They are too varied to need strong masks.
batch_size: 24
max_epoch: 2
keep_nbest_models: 1
specaug_conf:
  freq_width: 6
  time_masks_per_second: 1
  time_width: 10
  warp: [0.9, 1.1]
  tempo: null
