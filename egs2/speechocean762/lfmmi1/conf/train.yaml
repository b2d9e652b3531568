# The template's network, with a wider context for slow readers, stronger augmentation and more epochs.
based_on: ../../../TEMPLATE/lfmmi1/conf/train.yaml
encoder_conf:
  tdnnf_strides: [1, 1, 1, 1, 2, 2]
model_conf:
  consistency_weight: 0.2
specaug_conf:
  freq_width: 10
  time_masks_per_second: 3
  time_width: 18
  warp: [0.88, 1.12]
  tempo: [0.85, 1.25]
optim_conf:
  weight_decay: 0.15
max_epoch: 16
