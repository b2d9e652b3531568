# The template's network, narrower: each language has one voice and 15 minutes of speech.
based_on: ../../../TEMPLATE/lfmmi1/conf/train.yaml
encoder_conf:
  width: 256
  bottleneck: 48
  tdnnf_strides: [1, 1, 1, 1, 1]
head_conf:
  width: 128
optim_conf:
  lr: 0.005
max_epoch: 7
