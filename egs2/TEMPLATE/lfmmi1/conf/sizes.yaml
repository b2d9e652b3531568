# Minutes of the targets' training speech, and what overrides train.yaml from that amount upwards.
0:
  encoder_conf: {width: 256, bottleneck: 48, tdnnf_strides: [1, 1, 1, 1, 1]}
  head_conf: {width: 128}
  batch_size: 8
  max_epoch: 16
10:
  max_epoch: 10
30:
  encoder_conf: {width: 320, bottleneck: 64, tdnnf_strides: [1, 1, 1, 1, 1, 1]}
  head_conf: {width: 192}
  max_epoch: 8
300:
  encoder_conf: {cnn_channels: [32, 64], width: 512, bottleneck: 96, tdnnf_strides: [1, 1, 1, 1, 1, 1, 2, 2]}
  head_conf: {width: 256}
  optim_conf: {lr: 0.002}
  batch_size: 32
  max_epoch: 6
3000:
  encoder_conf: {width: 1024, bottleneck: 128}
  head_conf: {width: 512}
  batch_size: 64
  max_epoch: 4
