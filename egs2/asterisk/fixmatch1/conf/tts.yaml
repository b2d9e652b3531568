# The template, with two frames a step and fewer updates, which is faster but blurs the speech.
tts_conf:
  embed_dim: 64
  econv_layers: 2
  econv_chans: 64
  eunits: 64
  adim: 32
  aconv_chans: 8
  aconv_filts: 5
  dlayers: 1
  dunits: 128
  prenet_units: 64
  postnet_layers: 2
  postnet_chans: 48
  dropout_rate: 0.1
  zoneout_rate: 0.0
  reduction_factor: 2
  guided_attn_loss_lambda: 50.0
  guided_attn_loss_sigma: 0.3
optim: muon
optim_conf:
  lr: 0.008
  weight_decay: 0.05
scheduler: warmup_decay
batch_bins: 3000
num_iters_per_epoch: 100
max_epoch: 2
keep_nbest_models: 1
