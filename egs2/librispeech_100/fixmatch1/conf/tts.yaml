# Tacotron 2 at its published size, which is ESPnet's default.
tts_conf:
  adim: 128
  reduction_factor: 2
  guided_attn_loss_lambda: 10.0
optim: adam
optim_conf:
  lr: 0.001
  eps: 1e-6
grad_clip: 1.0
scheduler: warmup_decay
batch_bins: 30000
num_workers: 2
max_epoch: 200
keep_nbest_models: 5
