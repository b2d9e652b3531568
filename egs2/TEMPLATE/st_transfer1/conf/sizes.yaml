# Minutes of all corpora's training speech, and what overrides train.yaml from that amount upwards.
0:
  num_iters_per_epoch: 150
60:
  num_iters_per_epoch: 400
300:
  encoder_conf: {dense_sizes: [256, 128], conv_channels: [8], num_layers: 3, hidden_size: 192}
  decoder_conf: {embed_size: 64, hidden_size: 256, attention_size: 128, output_size: 128}
  optim_conf: {lr: 0.005}
  batch_bins: 8000
  num_iters_per_epoch: 1000
3000:
  encoder_conf: {conv_channels: [16], hidden_size: 256}
  decoder_conf: {embed_size: 128, hidden_size: 512, attention_size: 512}
  optim_conf: {lr: 0.002}
  batch_bins: 30000
  num_iters_per_epoch: 5000
