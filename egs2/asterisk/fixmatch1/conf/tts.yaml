# The template, with two frames a step and fewer updates, which is faster but blurs the speech.
based_on: ../../../TEMPLATE/fixmatch1/conf/tts.yaml
tts_conf:
  dropout_rate: 0.1
  reduction_factor: 2
optim_conf:
  lr: 0.008
max_epoch: 2
