# Minutes of transcribed training speech, and what overrides train.yaml from that amount upwards.
30:
  num_iters_per_epoch: 200
120:
  encoder_conf: {hidden_size: 160, output_size: 160}
  decoder_conf: {hidden_size: 192, attention_size: 96}
  optim_conf: {lr: 0.005}
  batch_bins: 6000
  num_iters_per_epoch: 400
1200:
  encoder_conf: {num_layers: 5, hidden_size: 256, output_size: 512}
  decoder_conf: {hidden_size: 512, attention_size: 256}
  optim_conf: {lr: 0.002}
  batch_bins: 20000
  num_iters_per_epoch: 2000
