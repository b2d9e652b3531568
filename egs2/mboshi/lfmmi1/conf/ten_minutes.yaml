# A --train-config for ten minutes of speech, chosen for mono on the dev set.
based_on: ../../../TEMPLATE/lfmmi1/conf/train.yaml
encoder_conf:
  width: 256
  bottleneck: 48
  tdnnf_strides: [1, 1, 1, 1, 1]
head_conf:
  width: 128
specaug_conf:
  freq_width: 8
  time_masks_per_second: 2
  time_width: 16
  warp: [0.9, 1.1]
  tempo: [0.85, 1.15]
optim_conf:
  weight_decay: 0.03
batch_size: 8
max_epoch: 20
keep_nbest_models: 1
